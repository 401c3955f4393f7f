## The running scene, its player, and the input actions that steer it.
extends RefCounted

const SETTLING_FRAMES := 3  # in which CSG, GridMaps and deferred calls build their bodies

var tree: SceneTree
var scene: Node
var player: PhysicsBody3D
var shape := AABB()  # of the player, about its origin
var frame := 0  # since the scene started
var steering := {}
var _held := {}
var _scene_path := ""


func _init(given: SceneTree) -> void:
	tree = given


## Starts a scene afresh. The answer lists the bodies that may be its player, the likeliest first.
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
		scene = tree.current_scene if scene == null else scene
	frame = SETTLING_FRAMES - 1
	if not is_running():
		return {"error": "the scene changed to another as it started"}
	var candidates := _candidates()
	var wanted: String = request.get("player", "")
	player = scene.get_node_or_null(wanted) as PhysicsBody3D if wanted else candidates.front() if candidates else null
	if wanted and player == null:
		return {"error": "the scene has no physics body at '%s', which godot.player names" % wanted}
	shape = _shape_of(player) if player else AABB()
	if tree.paused and request.get("plays", false):
		await _resume()
	tree.paused = tree.paused and request.get("plays", false)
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


func steer_by(request: Dictionary) -> Dictionary:
	steering = request
	return {}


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


func foot() -> Vector3:
	return player.global_position + Vector3(0, shape.position.y, 0)


func is_grounded() -> bool:
	if player is CharacterBody3D:
		return player.is_on_floor()
	return player.test_move(player.global_transform, Vector3.DOWN * 0.05)


## The yaw of what the directions are relative to. Zero faces -Z.
func yaw_of(relative_to: String) -> float:
	var node: Node3D = tree.root.get_camera_3d() if relative_to == "camera" else null
	node = player if relative_to == "player" else node
	if node == null:
		return 0.0
	var right := node.global_basis.x
	return atan2(-right.z, right.x)


## Holds these actions and no others. They are sent as events, since some games read those.
func hold(actions: Array) -> void:
	for action: String in _held.keys() + actions:
		if _held.has(action) != actions.has(action):
			var event := InputEventAction.new()
			event.action = action
			event.pressed = actions.has(action)
			Input.parse_input_event(event)
	Input.flush_buffered_events()
	_held = {}
	for action: String in actions:
		_held[action] = true


## Pushes the stick toward a direction of the world, whose length is the share of the top speed.
func steer(wish: Vector3) -> void:
	if steering.is_empty():
		return
	var share := minf(wish.length(), 1.0)
	var strength: float = 0.0 if share < 0.001 else lerpf(steering.deadzone, 1.0, share)
	var yaw := yaw_of(steering.relative_to) if strength else 0.0
	for action: String in steering.headings:
		var along := wish.normalized().dot(Vector3.FORWARD.rotated(Vector3.UP, yaw + steering.headings[action]))
		if along * strength > 0.001:
			Input.action_press(action, along * strength)
		elif Input.is_action_pressed(action):
			Input.action_release(action)


static func row(vector: Vector3) -> Array:
	return [vector.x, vector.y, vector.z]


static func vector(values: Array) -> Vector3:
	return Vector3(values[0], values[1], values[2])


## A game that opens on its pause menu is taken out of it as a person would.
func _resume() -> void:
	var actions := InputMap.get_actions().filter(func(each: String) -> bool: return not each.begins_with("ui_"))
	actions.sort_custom(func(a: String, b: String) -> bool: return a.contains("pause") and not b.contains("pause"))
	for action: String in actions + ["ui_cancel", "ui_accept"]:
		for held: Array in [[action], []] if tree.paused else []:
			hold(held)
			await tree.process_frame


func _candidates() -> Array:
	var scores := {}
	for body: PhysicsBody3D in scene.find_children("*", "PhysicsBody3D", true, false):
		if body is CharacterBody3D or body is RigidBody3D:
			var parts := [body] + body.find_children("*", "", true, false)
			var score := 4 * int(parts.any(_reads_input)) + 2 * int(parts.any(func(each: Node) -> bool: return each is Camera3D))
			score += 3 * int(body.name.to_lower().contains("player") or body.is_in_group("player"))
			if score or (body is CharacterBody3D and body.get_script()):
				scores[body] = score
	var found := scores.keys()
	found.sort_custom(func(a: Node, b: Node) -> bool: return scores[a] > scores[b])
	return found


static func _reads_input(node: Node) -> bool:
	var script: Script = node.get_script()
	while script and not script.source_code.contains("Input."):
		script = script.get_base_script()
	return script != null


static func _shape_of(body: PhysicsBody3D) -> AABB:
	var boxes: Array[AABB] = []
	for holder in body.get_shape_owners():
		for index in 0 if body.is_shape_owner_disabled(holder) else body.shape_owner_get_shape_count(holder):
			var place := Transform3D(Basis.from_scale(body.global_basis.get_scale())) * body.shape_owner_get_transform(holder)
			boxes.append(place * body.shape_owner_get_shape(holder, index).get_debug_mesh().get_aabb())
	return boxes.reduce(func(a: AABB, b: AABB) -> AABB: return a.merge(b)) if boxes else AABB()
