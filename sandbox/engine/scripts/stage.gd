## The running scene and its player.
extends RefCounted

const PlayerBody := preload("player_body.gd")
const Memory := preload("memory.gd")
const SETTLING_FRAMES := 3  # in which CSG, GridMaps and deferred calls build their bodies
const GROUND_PROBE := 0.3  # metres above and below the foot within which ground is felt for
const TOUCHING := 0.06  # metres above the ground within which a rigid body is on it
const SLOWEST_SPAWN := 5.0  # seconds for which a player is waited for

var tree: SceneTree
var scene: Node
var player: PhysicsBody3D
var player_mask := 1  # the layers that the player collides with
var shape := AABB()  # of the player, about its origin
var frame := 0  # since the scene started
var _scene_path := ""
var _first_autoloads: Variant = null  # their variables, before any scene had started
var _level: Variant = null  # the instance that holds the level, in a game that swaps levels under one root
var _level_path := ""
var _tick_usec := 0  # how long a tick must take by the wall clock, or zero if it need not
var _last_tick_usec := 0
var _tuned_values := []  # Each is a script, the name of a variable that it exports, and a value.


func _init(scene_tree: SceneTree) -> void:
	tree = scene_tree


## Starts a scene afresh, with the autoloads' variables as they were at first, and lets `ready` frames pass.
## The answer lists the bodies that may be its player, the likeliest first.
## The player is the body that the request names, or the likeliest if this scene has no such body.
func start(request: Dictionary) -> Dictionary:
	if _first_autoloads == null:
		_first_autoloads = Memory.save_variables(autoloads())
	Memory.restore(_first_autoloads)
	_tuned_values = request.get("tuned", [])
	if _tuned_values and not tree.node_added.is_connected(_tune):
		tree.node_added.connect(_tune)
	seed(int(request.get("seed", 0)))
	_tick_usec = 1000000 / Engine.physics_ticks_per_second if request.get("is_paced") else 0
	if not await _open(request):
		return {"error": "Godot could not load the scene"}
	if request.get("plays", false):
		await _resume(request.get("ignored", []))
	while frame < request.get("ready", 0) and is_running():
		await step()
	await _wait_for_player(request)
	if not is_running():
		return {"error": "the scene changed to another as it started", "has_changed": true}
	tree.paused = tree.paused and request.get("plays", false)
	return choose_player(request)


## Chooses the player among the bodies that the scene has now, and describes it.
func choose_player(request: Dictionary) -> Dictionary:
	var candidates := PlayerBody.candidates(scene)
	player = _choose_player(request.get("player", ""), candidates)
	shape = PlayerBody.bounds(player) if player else AABB()
	player_mask = player.collision_mask if player else 1
	var view := camera()
	return {
		"paused": tree.paused,
		"players": candidates.map(path_of),
		"player": path_of(player) if player else "",
		"has_likely_player": PlayerBody.has_likely_player(scene),
		"size": row(shape.size),
		"foot": row(foot()) if player else [],
		"max_slope": rad_to_deg(player.floor_max_angle) if player is CharacterBody3D else 0.0,
		"actions": InputMap.get_actions(),
		"tick_rate": Engine.physics_ticks_per_second,
		"frame": frame,
		"is_first_person": player != null and view != null and player_box().grow(0.5).has_point(view.global_position),
		"mouse_scripts": PlayerBody.scripts_asking_for_mouse(player) if player else [],
	}


## Lets one frame of the game pass.
func step() -> void:
	await tree.process_frame
	frame += 1
	if _tick_usec:
		OS.delay_usec(maxi(0, _last_tick_usec + _tick_usec - Time.get_ticks_usec()))
		_last_tick_usec = Time.get_ticks_usec()


func autoloads() -> Array:
	var nodes := []
	for child in tree.root.get_children():
		if ProjectSettings.has_setting("autoload/" + child.name):
			nodes.append(child)
	return nodes


func note_level(level: Node) -> void:
	_level = level
	_level_path = level.scene_file_path if level else ""


## Returns how play has ended: "changed" for any change of scene or level, "replaced" for the player, "paused", or "".
func ending() -> String:
	if not is_running() or (_level_path and not is_instance_valid(_level)):
		return "changed"
	if not is_alive():
		return "replaced"
	return "paused" if tree.paused else ""


## Waits for a change of scene to be done, and returns the kind of ending with the scene that is now there.
func settled_ending() -> Dictionary:
	var kind := ending()
	if kind != "changed":
		return {"kind": kind, "scene": ""}
	for i in SETTLING_FRAMES:
		await tree.process_frame
	if is_running():
		var instances := scene.find_children("*", "Node3D", true, false)
		var is_same_level := instances.any(func(node: Node) -> bool: return node.scene_file_path == _level_path)
		return {"kind": "reloaded" if is_same_level else "swapped", "scene": ""}
	var path := tree.current_scene.scene_file_path if tree.current_scene else ""
	return {"kind": "reloaded" if path == _scene_path else "left", "scene": path}


## Goes on in the scene that has taken this one's place, if it is the same one again. Returns that ending.
func adopt(new_scene: Node) -> Dictionary:
	if new_scene.scene_file_path != _scene_path:
		return {"kind": "left", "scene": new_scene.scene_file_path}
	scene = new_scene
	return {"kind": "reloaded", "scene": _scene_path}


## Gives other values to the exported variables of a node's script, before that node is ready.
func _tune(node: Node) -> void:
	var script: Script = node.get_script()
	for tuned: Dictionary in _tuned_values if script else []:
		if script.resource_path == tuned.script:
			node.set(tuned.name, tuned.value)


func _open(request: Dictionary) -> bool:
	tree.paused = false
	note_level(null)
	var boot: Variant = request.get("boot")
	_scene_path = request.scene
	if boot and boot.property:
		tree.node_added.connect(_give_level.bind(boot, request.scene))
	if tree.change_scene_to_file(boot.scene if boot else _scene_path) != OK:
		return false
	scene = null
	await _settle()
	if boot and boot.property:
		tree.node_added.disconnect(_give_level)
		_scene_path = boot.scene
	elif boot and is_instance_valid(scene):
		var caller := scene.get_node_or_null(boot.node)
		if caller == null or not caller.has_method(boot.method):
			return false
		caller.call(boot.method, request.scene)
		for i in SETTLING_FRAMES:
			await tree.process_frame
		scene = tree.current_scene
		_scene_path = scene.scene_file_path if scene else ""
	frame = SETTLING_FRAMES - 1
	return true


## Sets a property of a host scene's root to the level, before that root is ready.
func _give_level(node: Node, boot: Dictionary, level: String) -> void:
	if node.get_parent() == tree.root and node.scene_file_path == boot.scene:
		node.set(boot.property, level if node.get(boot.property) is String else load(level))


## Answers with the game's main scene and an exported property of its root that names a level beside this one.
func find_host(request: Dictionary) -> Dictionary:
	var main_path: String = ProjectSettings.get_setting("application/run/main_scene", "")
	var main := load(main_path) as PackedScene if main_path else null
	if main == null:
		return {}
	var state := main.get_state()
	for number in state.get_node_property_count(0):
		var value: Variant = state.get_node_property_value(0, number)
		var path: String = value.resource_path if value is PackedScene else str(value)
		if path.ends_with("scn") and path.get_base_dir() == request.scene.get_base_dir():
			return {"scene": main.resource_path, "property": state.get_node_property_name(0, number)}
	return {}


func _settle() -> void:
	for i in SETTLING_FRAMES:
		await tree.process_frame
		if scene == null:
			scene = tree.current_scene


## Gives a game time to spawn its player. If none comes, the scene is started again, to be read as it begins.
func _wait_for_player(request: Dictionary) -> void:
	if not is_running() or PlayerBody.has_likely_player(scene):
		return
	for tick in int(SLOWEST_SPAWN * Engine.physics_ticks_per_second):
		await step()
		if not is_running() or (tick % 10 == 0 and PlayerBody.has_likely_player(scene)):
			return
	if not request.get("plays", false):
		await _open(request)


func is_running() -> bool:
	return is_instance_valid(scene) and tree.current_scene == scene and not has_left_the_level()


func is_alive() -> bool:
	return is_running() and is_instance_valid(player) and player.is_inside_tree()


func has_left_the_level() -> bool:
	return tree.current_scene != null and tree.current_scene.scene_file_path != _scene_path


func path_of(node: Node) -> String:
	return str(scene.get_path_to(node))


## Returns the point on which the player stands.
func foot() -> Vector3:
	return player.global_position + Vector3(0, shape.position.y, 0)


func player_box() -> AABB:
	return AABB(player.global_position + shape.position, shape.size)


func is_grounded() -> bool:
	if player is CharacterBody3D:
		return player.is_on_floor()
	return player.test_move(player.global_transform, Vector3.DOWN * TOUCHING)


## Returns what a ray meets just under a point. Physics on its own thread can be asked only during a physics frame.
func ground_under(point: Vector3) -> Dictionary:
	var above := point + Vector3.UP * GROUND_PROBE
	var ray := PhysicsRayQueryParameters3D.create(above, point + Vector3.DOWN * 2 * GROUND_PROBE, player_mask)
	ray.exclude = [player.get_rid()]
	ray.hit_from_inside = true
	return world().direct_space_state.intersect_ray(ray)


## Returns whether a roof over a point is too low to stand under. Call it in a physics frame.
func has_low_roof(point: Vector3) -> bool:
	var above := point + Vector3.UP * GROUND_PROBE
	var ray := PhysicsRayQueryParameters3D.create(above, point + Vector3.UP * shape.size.y, player_mask)
	ray.exclude = [player.get_rid()]
	ray.hit_back_faces = false
	return not world().direct_space_state.intersect_ray(ray).is_empty()


## Answers with the player's height as it is now, which a crouch may have changed.
func measure_height(_request: Dictionary) -> Dictionary:
	return {"height": PlayerBody.bounds(player).size.y if is_alive() else shape.size.y}


## Returns the world that the level is in, which may be that of a SubViewport.
## That is the player's world. With no player, it is the world that has the most solid nodes.
func world() -> World3D:
	if is_instance_valid(player) and player.is_inside_tree():
		return player.get_world_3d()
	var fullest := tree.root.find_world_3d()
	var counts := {fullest: 0}
	for node: Node3D in scene.find_children("*", "Node3D", true, false):
		if node is PhysicsBody3D or node.is_class("GridMap") or node.is_class("CSGShape3D"):
			var node_world := node.get_world_3d()
			counts[node_world] = counts.get(node_world, 0) + 1
			if counts[node_world] > counts[fullest]:
				fullest = node_world
	return fullest


## Returns the camera that shows the player's world, or null if there is none.
func camera() -> Camera3D:
	if not (is_instance_valid(player) and player.is_inside_tree()):
		return tree.root.get_camera_3d()
	var nearest := player.get_viewport().get_camera_3d()
	if nearest:
		return nearest
	for viewport: Viewport in [tree.root] + tree.root.find_children("*", "SubViewport", true, false):
		if viewport.get_camera_3d() and viewport.find_world_3d() == player.get_world_3d():
			return viewport.get_camera_3d()
	return null


## Returns the yaw of what the directions are relative to. Zero faces -Z.
func yaw_of(relative_to: String) -> float:
	var node: Node3D = null
	if relative_to == "camera":
		node = camera()
	elif relative_to == "player":
		node = player
	if node == null:
		return 0.0
	var right := node.global_basis.x
	return atan2(-right.z, right.x)


static func row(point: Vector3) -> Array:
	return [point.x, point.y, point.z]


static func vector(values: Array) -> Vector3:
	return Vector3(values[0], values[1], values[2])


func _choose_player(path: String, candidates: Array) -> PhysicsBody3D:
	var named := scene.get_node_or_null(path) as PhysicsBody3D
	if named:
		return named
	return candidates.front() if candidates else null


## Takes a game that opens on its pause menu out of it, as a person would.
func _resume(ignored: Array) -> void:
	var likely_actions := []
	var other_actions := []
	for action: String in InputMap.get_actions():
		if action.begins_with("ui_"):
			continue
		if action.contains("pause"):
			likely_actions.append(action)
		else:
			other_actions.append(action)
	for action: String in likely_actions + other_actions + ["ui_cancel", "ui_accept"]:
		if not tree.paused:
			return
		if ignored.has(action):
			continue
		for is_pressed: bool in [true, false]:
			var event := InputEventAction.new()
			event.action = action
			event.pressed = is_pressed
			Input.parse_input_event(event)
			Input.flush_buffered_events()
			await step()
