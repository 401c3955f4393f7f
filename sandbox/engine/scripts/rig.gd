## Experiments on the game's own player: runs on test ground, and touches of the level's things.
extends RefCounted

const Stage := preload("stage.gd")
const GROUND := Vector3(400, 2, 400)
const LONGEST_REST := 3.0  # seconds
const STILL := 0.0002  # metres in a tick, under which the player is at rest
const STILL_FOR := 1 / 6.0  # seconds
const DROP := 0.02  # metres above the ground at which the player is put
const ON_THE_SPOT := 0.1  # metres
const GONE := 1000.0  # metres by which a body that is out of the physics counts as sunk

var _stage: Stage
var _props: StaticBody3D


func _init(stage: Stage) -> void:
	_stage = stage


## Plays runs of input from rest. Each row of the answer is the foot, whether it stands, and the two yaws.
func play(request: Dictionary) -> Dictionary:
	var origin := Stage.vector(request.origin)
	await _rest_among(origin, request.get("boxes", []))
	var rows := []
	for run: Dictionary in request.runs:
		for tick: int in run.ticks:
			if _is_spoilt() or (run.get("until_airborne") and not _stage.is_grounded()):
				break
			var row := Stage.row(_stage.foot() - origin)
			row += [int(_stage.is_grounded()), _stage.yaw_of("camera"), _stage.yaw_of("player")]
			rows.append(row)
			_stage.hold(run.get("actions", []))
			if run.has("move"):
				_stage.steer(Stage.vector(run.move))
			await _stage.step()
	_stage.hold([])
	_stage.steer(Vector3.ZERO)
	return {"rows": rows, "spoilt": _is_spoilt()}


## Puts the player at a point, and reports what becomes of it and of one node.
func touch(request: Dictionary) -> Dictionary:
	var origin := Stage.vector(request.origin)
	var node := _stage.scene.get_node_or_null(request.node) as Node3D
	var whole := _stage.scene.get_node_or_null(request.whole)
	if node == null or whole == null:
		return {}
	var first_counters := _counters()
	await _rest_among(origin, [])
	if not (_stage.is_alive() and is_instance_valid(node) and is_instance_valid(whole)):
		return {}
	var rested_counters := _counters()
	var parts := _count_shown(whole, "GeometryInstance3D")
	var labels := _count_shown(_stage.tree.root, "Label")
	var height := node.global_position.y
	var seen := {"rows": [], "sunk": []}
	_put(Stage.vector(request.at))
	for tick: int in request.ticks:
		await _stage.step()
		if not _stage.is_alive():
			await _stage.step()
			await _stage.step()
			seen.ending = "left" if _stage.has_left_the_level() else "died"
			return seen
		seen.rows.append(Stage.row(_stage.foot()))
		seen.sunk.append(_sinking(node, height))
	seen.vanished = not is_instance_valid(whole) or _count_shown(whole, "GeometryInstance3D") < parts
	seen.announced = _count_shown(_stage.tree.root, "Label") > labels
	seen.counted = _has_counted(first_counters, rested_counters)
	if seen.sunk.max() > request.crumbled:
		_put(origin)
		for tick: int in request.patience:
			await _stage.step()
			seen.sunk.append(_sinking(node, height))
	return seen


func _is_spoilt() -> bool:
	return not _stage.is_alive() or _stage.tree.paused


## Returns how far a body has gone down. One that is out of the physics has gone all the way.
func _sinking(node: Variant, height: float) -> float:
	if not (is_instance_valid(node) and node.is_inside_tree()):
		return GONE
	if node is PhysicsBody3D:
		var shape_owners: Array = node.get_shape_owners()
		if not node.collision_layer or not node.can_process() or shape_owners.all(node.is_shape_owner_disabled):
			return GONE
	return height - node.global_position.y


static func _count_shown(node: Node, type: String) -> int:
	var parts := node.find_children("*", type, true, false)
	return parts.filter(func(part: Node) -> bool: return part.is_visible_in_tree()).size()


## Returns the whole numbers that the player, the scene and the autoloads keep.
func _counters() -> Dictionary:
	var counters := {}
	for node: Node in [_stage.player] + _stage.tree.root.get_children():
		var script: Script = node.get_script()
		if script == null:
			continue
		for property: Dictionary in script.get_script_property_list():
			if node.get(property.name) is int and not property.usage & PROPERTY_USAGE_CLASS_IS_ENUM:
				counters["%s/%s" % [node.name, property.name]] = node.get(property.name)
	return counters


## Returns whether a counter has gone up that stood still while the player rested.
func _has_counted(first_counters: Dictionary, rested_counters: Dictionary) -> bool:
	var last_counters := _counters()
	for key: String in rested_counters:
		if first_counters.get(key) == rested_counters[key] and last_counters.get(key, 0) > rested_counters[key]:
			return true
	return false


## Builds test ground at a point, and lets the player come to rest there.
func _rest_among(origin: Vector3, boxes: Array) -> void:
	_build_props(origin, boxes)
	for attempt in 2:  # A game that keeps a velocity of its own slides away from the first.
		_put(origin + Vector3.UP * DROP)
		await _come_to_rest()
		if not _stage.is_alive() or _stage.foot().distance_to(origin) < ON_THE_SPOT:
			return


## Builds boxes in the player's world. Each is a size, a place, and a tilt about Z. With none, it builds a wide floor.
func _build_props(origin: Vector3, boxes: Array) -> void:
	if is_instance_valid(_props):
		_props.free()
	if boxes.is_empty():
		boxes = [[Stage.row(GROUND), [0, -GROUND.y / 2, 0], 0]]
	_props = StaticBody3D.new()
	_props.collision_layer = _stage.player.collision_mask
	for box: Array in boxes:
		var collider := CollisionShape3D.new()
		collider.shape = BoxShape3D.new()
		collider.shape.size = Stage.vector(box[0])
		collider.transform = Transform3D(Basis(Vector3.BACK, box[2]), origin + Stage.vector(box[1]))
		_props.add_child(collider)
	_stage.player.get_viewport().add_child(_props)


func _come_to_rest() -> void:
	var still_ticks := 0
	for tick in roundi(LONGEST_REST * Engine.physics_ticks_per_second):
		var before := _stage.foot()
		await _stage.step()
		if not _stage.is_alive():
			return
		still_ticks = still_ticks + 1 if before.distance_to(_stage.foot()) < STILL else 0
		if still_ticks > roundi(STILL_FOR * Engine.physics_ticks_per_second):
			return


## Moves the player's foot to a point and stops it, along with a camera that would otherwise trail behind.
func _put(foot: Vector3) -> void:
	var offset := foot - _stage.foot()
	var camera := _stage.camera()
	if camera and camera.top_level:
		camera.global_position += offset
	_stage.player.global_position += offset
	_stage.player.set("linear_velocity" if _stage.player is RigidBody3D else "velocity", Vector3.ZERO)
