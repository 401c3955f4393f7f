## Reports what Godot's physics holds, and where its bodies go.
extends RefCounted

const Stage := preload("stage.gd")
const EVERYWHERE := 40000.0  # metres

var _stage: Stage
var _shapes := {}  # by the id of their RID
var _watched := {}  # each node that has a body, with the place that it had
var _tracks := {}  # for those that have moved, their place on every frame since they began to


func _init(stage: Stage) -> void:
	_stage = stage


func read(_request: Dictionary) -> Dictionary:
	var player := _stage.player
	var nodes := {}
	var known: Array[RID] = []
	for node: Node in [_stage.scene] + _stage.scene.find_children("*", "", true, false):
		if node is CollisionObject3D:
			known.append(node.get_rid())
		if not (node is CanvasItem or (player and player.is_ancestor_of(node))):
			nodes[node] = _describe(node)
	for node: CollisionObject3D in _stage.tree.root.find_children("*", "CollisionObject3D", true, false):
		if not (nodes.has(node) or _stage.scene.is_ancestor_of(node)):  # An autoload made it.
			known.append(node.get_rid())
			nodes[node] = _describe(node)
	_add_bodies_without_nodes(nodes, known)
	var mask := player.collision_mask if player else 1
	_watched = {}
	_tracks = {}
	for node: Node in nodes:
		if nodes[node].kind not in ["", "area"] and int(nodes[node].layer) & mask and node != player and node is Node3D:
			_watched[node] = node.global_transform
	if player:  # It would set off whatever it fell on.
		player.process_mode = Node.PROCESS_MODE_DISABLED
	return {"nodes": nodes.values(), "shapes": _shapes, "mask": mask, "frame": _stage.frame}


## Lets frames pass. A track holds the frame of its first row, and a row of x, y, z, yaw and tilt for each frame.
func watch(request: Dictionary) -> Dictionary:
	var gone := []
	var paths := {}
	for node: Variant in _watched:
		paths[node] = _stage.path_of(node) if is_instance_valid(node) else ""
	for i: int in request.frames:
		await _stage.step()
		if not _stage.is_running():
			return {"error": "the scene changed to another, or started again, by itself"}
		for node: Variant in _watched.keys():
			if not (is_instance_valid(node) and node.is_inside_tree()):
				gone.append(paths[node])
				_tracks.erase(paths[node])
				_watched.erase(node)
				continue
			var was: Transform3D = _watched[node]
			var now: Transform3D = node.global_transform
			if not _tracks.has(paths[node]) and not now.is_equal_approx(was):
				_tracks[paths[node]] = {"first": _stage.frame, "rows": []}
			if _tracks.has(paths[node]):
				var turn := now.basis.orthonormalized() * was.basis.orthonormalized().inverse()
				var offset := now.origin - was.origin
				_tracks[paths[node]].rows.append([offset.x, offset.y, offset.z, atan2(turn.z.x, turn.z.z), 1 - turn.y.y])
	return {"tracks": _tracks, "gone": gone, "frame": _stage.frame}


func _describe(node: Node) -> Dictionary:
	var script: Script = node.get_script()
	var keys := {}
	for key in node.get_meta_list():
		keys[key] = _plain(node.get_meta(key))
	for property: Dictionary in script.get_script_property_list() if script else []:
		if property.usage & PROPERTY_USAGE_STORAGE:
			keys[property.name] = _plain(node.get(property.name))
	var found := {
		"path": _stage.path_of(node),
		"name": node.name,
		"type": node.get_class(),
		"scenes": _scenes_of(node),
		"script": script.resource_path if script else "",
		"groups": node.get_groups().filter(func(group: String) -> bool: return not group.begins_with("_")),
		"keys": keys,
		"place": _matrix(node.global_transform) if node is Node3D else [],
		"kind": "",
		"layer": 0,
		"shapes": [],
	}
	if node is CollisionObject3D:
		_add_own_shapes(node, found)
	return found


func _add_own_shapes(node: CollisionObject3D, found: Dictionary) -> void:
	var space := PhysicsServer3D.area_get_space(node.get_rid()) if node is Area3D else PhysicsServer3D.body_get_space(node.get_rid())
	if space != _stage.world().space:
		return
	found.kind = "area" if node is Area3D else "rigid" if node is RigidBody3D and not node.freeze else "body"
	found.layer = node.collision_layer
	for holder in node.get_shape_owners():
		var maker := node.shape_owner_get_owner(holder) as Node
		var place := _matrix(node.global_transform * node.shape_owner_get_transform(holder))
		for index in 0 if node.is_shape_owner_disabled(holder) else node.shape_owner_get_shape_count(holder):
			var shape := _shape(node.shape_owner_get_shape(holder, index).get_rid())
			found.shapes.append([shape, place, _stage.path_of(maker if maker else node)])


## GridMaps, CSG and scripts make bodies in the physics server alone, so the space itself is asked for them.
func _add_bodies_without_nodes(nodes: Dictionary, known: Array[RID]) -> void:
	var box := BoxShape3D.new()
	box.size = Vector3.ONE * EVERYWHERE
	var query := PhysicsShapeQueryParameters3D.new()
	query.shape = box
	# Godot Physics passes over a triangle that has its back to the middle of the box, so that is moved about.
	var sides := [Vector3.UP, Vector3.DOWN, Vector3.LEFT, Vector3.RIGHT, Vector3.FORWARD, Vector3.BACK]
	while sides:
		query.exclude = known
		query.transform.origin = sides[0] * EVERYWHERE / 4
		var hits := _stage.world().direct_space_state.intersect_shape(query, 1)
		if hits.is_empty():
			sides.pop_front()
			continue
		var body: RID = hits[0].rid
		known.append(body)
		var found: Dictionary = nodes.get(hits[0].collider, nodes[_stage.scene])
		var place: Transform3D = PhysicsServer3D.body_get_state(body, PhysicsServer3D.BODY_STATE_TRANSFORM)
		found.kind = "body"
		found.layer = int(found.layer) | PhysicsServer3D.body_get_collision_layer(body)
		for index in PhysicsServer3D.body_get_shape_count(body):
			var own := _matrix(place * PhysicsServer3D.body_get_shape_transform(body, index))
			found.shapes.append([_shape(PhysicsServer3D.body_get_shape(body, index)), own, found.path])


func _shape(shape: RID) -> String:
	var id := str(shape.get_id())
	if not _shapes.has(id):
		var data: Variant = PhysicsServer3D.shape_get_data(shape)
		var fields: Dictionary = data if data is Dictionary else {"value": data}
		_shapes[id] = {"type": PhysicsServer3D.shape_get_type(shape)}
		for key: String in fields:
			_shapes[id][key] = _plain(fields[key])
	return id


func _plain(value: Variant) -> Variant:
	if value is PackedVector3Array or value is PackedFloat32Array:
		return Marshalls.raw_to_base64(value.to_byte_array()) if value else ""
	if value is Vector3:
		return Stage.row(value)
	if value is Plane:
		return Stage.row(value.normal) + [value.d]
	if value is Node:
		return _stage.path_of(value) if value.is_inside_tree() else ""
	return value if value is bool or value is int or (value is float and is_finite(value)) else str(value)


## The files that a node is an instance of, and those that they inherit.
static func _scenes_of(node: Node) -> Array:
	var found := []
	var packed: PackedScene = load(node.scene_file_path) if node.scene_file_path and node.get_parent() != node.get_window() else null
	while packed:
		found.append(packed.resource_path)
		packed = packed.get_state().get_node_instance(0)
	return found


static func _matrix(place: Transform3D) -> Array:
	return Stage.row(place.basis.x) + Stage.row(place.basis.y) + Stage.row(place.basis.z) + Stage.row(place.origin)
