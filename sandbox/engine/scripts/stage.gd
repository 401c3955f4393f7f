## The running scene, its player, and the input actions that steer it.
extends RefCounted

const PlayerBody := preload("player_body.gd")
const SETTLING_FRAMES := 3  # in which CSG, GridMaps and deferred calls build their bodies
const GROUND_PROBE := 0.05  # metres under a rigid player within which there is ground
const LEAST_PUSH := 0.001  # of the stick, below which it is let go

var tree: SceneTree
var scene: Node
var player: PhysicsBody3D
var shape := AABB()  # of the player, about its origin
var frame := 0  # since the scene started
var steering := {}
var _held := []
var _scene_path := ""


func _init(scene_tree: SceneTree) -> void:
	tree = scene_tree


## Starts a scene afresh. The answer lists the bodies that may be its player, the likeliest first.
## The player is the body that the request names, or the likeliest if this scene has no such body.
func start(request: Dictionary) -> Dictionary:
	hold([])
	steer(Vector3.ZERO)
	tree.paused = false
	_scene_path = request.scene
	if tree.change_scene_to_file(_scene_path) != OK:
		return {"error": "Godot could not load the scene"}
	scene = null
	for i in SETTLING_FRAMES:
		await tree.process_frame
		if scene == null:
			scene = tree.current_scene
	frame = SETTLING_FRAMES - 1
	if not is_running():
		return {"error": "the scene changed to another as it started"}
	var candidates := PlayerBody.candidates(scene)
	player = _choose_player(request.get("player", ""), candidates)
	shape = PlayerBody.bounds(player) if player else AABB()
	if not request.get("plays", false):
		tree.paused = false
	elif tree.paused:
		await _resume()
	return {
		"paused": tree.paused,
		"players": candidates.map(path_of),
		"player": path_of(player) if player else "",
		"size": row(shape.size),
		"foot": row(foot()) if player else [],
		"max_slope": rad_to_deg(player.floor_max_angle) if player is CharacterBody3D else 0.0,
		"actions": InputMap.get_actions(),
		"tick_rate": Engine.physics_ticks_per_second,
	}


## Sets which action pushes the player in which direction, for `steer`.
func steer_by(request: Dictionary) -> Dictionary:
	steering = request
	return {}


## Lets one frame of the game pass.
func step() -> void:
	await tree.process_frame
	frame += 1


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


func is_grounded() -> bool:
	if player is CharacterBody3D:
		return player.is_on_floor()
	return player.test_move(player.global_transform, Vector3.DOWN * GROUND_PROBE)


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


## Holds these actions and no others. They are sent as events, since some games read those.
func hold(actions: Array) -> void:
	for action: String in _held + actions:
		if _held.has(action) != actions.has(action):
			var event := InputEventAction.new()
			event.action = action
			event.pressed = actions.has(action)
			Input.parse_input_event(event)
	Input.flush_buffered_events()
	_held = actions.duplicate()


## Pushes the stick toward a direction of the world, whose length is the share of the top speed.
func steer(wish: Vector3) -> void:
	if steering.is_empty():
		return
	var share := minf(wish.length(), 1.0)
	var strength := 0.0
	var yaw := 0.0
	if share >= LEAST_PUSH:
		strength = lerpf(steering.deadzone, 1.0, share)
		yaw = yaw_of(steering.relative_to)
	for action: String in steering.headings:
		var heading := Vector3.FORWARD.rotated(Vector3.UP, yaw + steering.headings[action])
		var push := wish.normalized().dot(heading) * strength
		if push > LEAST_PUSH:
			Input.action_press(action, push)
		elif Input.is_action_pressed(action):
			Input.action_release(action)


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
func _resume() -> void:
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
		hold([action])
		await tree.process_frame
		hold([])
		await tree.process_frame
