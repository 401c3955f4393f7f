## Experiments on the game's own player: runs on test ground, and touches of the level's things.
extends RefCounted

const Stage := preload("stage.gd")
const GROUND := Vector3(400, 2, 400)
const LONGEST_REST := 3.0  # seconds

var _stage: Stage
var _props: Node3D


func _init(stage: Stage) -> void:
	_stage = stage


## Plays runs of input from rest. Each row of the answer is the foot, whether it stands, and the two yaws.
func play(request: Dictionary) -> Dictionary:
	var origin := Stage.vector(request.origin)
	await _rest_among(origin, request.get("boxes", []))
	var rows := []
	for run: Dictionary in request.runs:
		for tick: int in run.ticks:
			if not _stage.is_alive() or _stage.tree.paused or (run.get("until_airborne") and not _stage.is_grounded()):
				break
			rows.append(Stage.row(_stage.foot() - origin) + [int(_stage.is_grounded()), _stage.yaw_of("camera"), _stage.yaw_of("player")])
			_stage.hold(run.get("actions", []))
			if run.has("move"):
				_stage.steer(Stage.vector(run.move))
			await _stage.step()
	_stage.hold([])
	_stage.steer(Vector3.ZERO)
	return {"rows": rows, "spoilt": not _stage.is_alive() or _stage.tree.paused}


## Puts the player at a point, and reports what becomes of it and of one node.
func touch(request: Dictionary) -> Dictionary:
	var origin := Stage.vector(request.origin)
	var node := _stage.scene.get_node_or_null(request.node) as Node3D
	var whole := _stage.scene.get_node_or_null(request.whole)
	if node == null or whole == null:
		return {}
	var start := _counters()
	await _rest_among(origin, [])
	if not (_stage.is_alive() and is_instance_valid(node) and is_instance_valid(whole)):
		return {}
	var counters := _counters()
	var parts := _shown_parts(whole)
	var texts := _shown_parts(_stage.tree.root, "Label")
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
	seen.vanished = not is_instance_valid(whole) or _shown_parts(whole) < parts
	seen.announced = _shown_parts(_stage.tree.root, "Label") > texts
	var now := _counters()
	seen.counted = counters.keys().any(func(key: String) -> bool: return start.get(key) == counters[key] and now.get(key, 0) > counters[key])
	if seen.sunk.max() > request.crumbled:
		_put(origin)
		for tick: int in request.patience:
			await _stage.step()
			seen.sunk.append(_sinking(node, height))
	return seen


## How far a body has gone down. One that is out of the physics has gone all the way.
func _sinking(node: Variant, height: float) -> float:
	if not (is_instance_valid(node) and node.is_inside_tree()):
		return 1000.0
	if node is PhysicsBody3D:
		var holders: Array = node.get_shape_owners()
		if not node.collision_layer or not node.can_process() or holders.all(node.is_shape_owner_disabled):
			return 1000.0
	return height - node.global_position.y


static func _shown_parts(node: Node, type: String = "GeometryInstance3D") -> int:
	var parts := node.find_children("*", type, true, false)
	return parts.filter(func(each: Node) -> bool: return each.is_visible_in_tree()).size()


## The whole numbers that the player, the scene and the autoloads keep.
func _counters() -> Dictionary:
	var found := {}
	for node: Node in [_stage.player] + _stage.tree.root.get_children():
		for property: Dictionary in node.get_script().get_script_property_list() if node.get_script() else []:
			if node.get(property.name) is int and not property.usage & PROPERTY_USAGE_CLASS_IS_ENUM:
				found["%s/%s" % [node.name, property.name]] = node.get(property.name)
	return found


## Each box is a size, a place, and a tilt about Z. With none, there is a wide floor.
func _rest_among(origin: Vector3, boxes: Array) -> void:
	if is_instance_valid(_props):
		_props.free()
	_props = StaticBody3D.new()
	_props.collision_layer = _stage.player.collision_mask
	for box: Array in boxes if boxes else [[Stage.row(GROUND), [0, -GROUND.y / 2, 0], 0]]:
		var collider := CollisionShape3D.new()
		collider.shape = BoxShape3D.new()
		collider.shape.size = Stage.vector(box[0])
		collider.transform = Transform3D(Basis(Vector3.BACK, box[2]), origin + Stage.vector(box[1]))
		_props.add_child(collider)
	_stage.player.get_viewport().add_child(_props)
	var still := 0
	for attempt in 2:  # A game that keeps a velocity of its own slides away from the first.
		_put(origin + Vector3.UP * 0.02)
		for tick in roundi(LONGEST_REST * Engine.physics_ticks_per_second):
			var before := _stage.foot()
			await _stage.step()
			if not _stage.is_alive():
				return
			still = still + 1 if before.distance_to(_stage.foot()) < 0.0002 else 0
			if still > Engine.physics_ticks_per_second / 6.0:
				break
		if _stage.foot().distance_to(origin) < 0.1:
			return
		still = 0


func _put(foot: Vector3) -> void:
	var by := foot - _stage.foot()
	var camera := _stage.camera()
	if camera and camera.top_level:
		camera.global_position += by
	_stage.player.global_position += by
	_stage.player.set("linear_velocity" if _stage.player is RigidBody3D else "velocity", Vector3.ZERO)
