## Reports what Godot's physics holds, and where its bodies go.
extends RefCounted

const Stage := preload("stage.gd")
const Census := preload("census.gd")
const Scaling := preload("scaling.gd")

var _stage: Stage
var _world: World3D
var _is_jolt := false
var _mask := 1  # the layers that the player collides with
var _shapes := {}  # by the id of their RID
var _watched := {}  # each solid node, by its path
var _tracks := {}  # for those that have moved, their place on every frame since they began to


func _init(stage: Stage) -> void:
	_stage = stage


## Describes every node of the scene, with the shapes that physics holds for it. This takes one frame.
func read(_request: Dictionary) -> Dictionary:
	await _stage.tree.physics_frame  # Physics that has its own thread can be queried only now.
	if not _stage.is_running():
		return {"error": "the scene changed to another as it started"}
	var player: PhysicsBody3D = _stage.player if _stage.is_alive() else null
	_world = _stage.world()
	_is_jolt = _world.direct_space_state.get_class().contains("Jolt")
	_mask = player.collision_mask if player else 1
	var descriptions := {}
	for node: Node in [_stage.scene] + _stage.scene.find_children("*", "", true, false):
		if not (node is CanvasItem or _is_part_of_player(node)):
			descriptions[node] = describe(node)
	var colliders := _colliders_in_world()
	for collider in colliders:
		if _is_part_of_player(collider):
			continue
		if not descriptions.has(collider):  # An autoload made it.
			descriptions[collider] = describe(collider)
		_add_collider(collider, descriptions[collider])
	if player:
		_note_exceptions(player, descriptions)
	_add_server_bodies(Census.new(_world, colliders).take(not _is_jolt), descriptions)
	_start_watching(descriptions)
	var answer := {"nodes": descriptions.values(), "shapes": _shapes, "mask": _mask, "frame": _stage.frame}
	if player:  # It would set off whatever it fell on.
		player.process_mode = Node.PROCESS_MODE_DISABLED
	await _stage.step()
	return answer


## Lets frames pass. A track holds the frame of its first row, and a row of x, y, z, yaw and tilt for each frame.
func watch(request: Dictionary) -> Dictionary:
	var gone := []
	for i: int in request.frames:
		await _stage.step()
		if not _stage.is_running():
			return {"error": "the scene changed to another, or started again, by itself"}
		for path: String in _watched.keys():
			var watched: Watched = _watched[path]
			if not (is_instance_valid(watched.node) and watched.node.is_inside_tree()):
				gone.append(path)
				_tracks.erase(path)
				_watched.erase(path)
			elif watched.has_moved or not watched.node.global_transform.is_equal_approx(watched.start):
				_extend_track(path, watched)
	return {"tracks": _tracks, "gone": gone, "frame": _stage.frame}


func _start_watching(descriptions: Dictionary) -> void:
	_watched = {}
	_tracks = {}
	for node: Node in descriptions:
		var description: Dictionary = descriptions[node]
		var is_solid: bool = description.kind in ["body", "rigid"] and description.layer & _mask != 0
		if is_solid and node is Node3D and node != _stage.player:
			_watched[description.path] = Watched.new(node)


func _extend_track(path: String, watched: Watched) -> void:
	if not watched.has_moved:
		watched.has_moved = true
		_tracks[path] = {"first": _stage.frame, "rows": []}
	var place := watched.node.global_transform
	var turn := place.basis.orthonormalized() * watched.start.basis.orthonormalized().inverse()
	var offset := place.origin - watched.start.origin
	var yaw := atan2(turn.z.x, turn.z.z)
	var tilt := 1 - turn.y.y
	_tracks[path].rows.append([offset.x, offset.y, offset.z, yaw, tilt])


func _is_part_of_player(node: Node) -> bool:
	return is_instance_valid(_stage.player) and _stage.player.is_ancestor_of(node)


## Returns the bodies and areas of the whole tree that are in the level's physics.
func _colliders_in_world() -> Array[CollisionObject3D]:
	var colliders: Array[CollisionObject3D] = []
	for node: CollisionObject3D in _stage.tree.root.find_children("*", "CollisionObject3D", true, false):
		var rid := node.get_rid()
		var space := PhysicsServer3D.area_get_space(rid) if node is Area3D else PhysicsServer3D.body_get_space(rid)
		if space == _world.space:
			colliders.append(node)
	return colliders


## Describes a node without its shapes. One in another world, such as a model in a menu, has no place.
func describe(node: Node) -> Dictionary:
	var script: Script = node.get_script()
	var has_place: bool = node is Node3D and node.get_world_3d() == (_world if _world else _stage.world())
	return {
		"path": _stage.path_of(node),
		"name": node.name,
		"type": node.get_class(),
		"scenes": _scenes_of(node),
		"script": script.resource_path if script else "",
		"groups": node.get_groups().filter(func(group: String) -> bool: return not group.begins_with("_")),
		"keys": _keys_of(node),
		"place": _matrix(node.global_transform) if has_place else [],
		"kind": "",
		"layer": 0,
		"shapes": [],
	}


## Returns a node's metadata and exported variables.
func _keys_of(node: Node) -> Dictionary:
	var keys := {}
	for key in node.get_meta_list():
		keys[key] = _plain(node.get_meta(key))
	var script: Script = node.get_script()
	if script:
		for property: Dictionary in script.get_script_property_list():
			if property.usage & PROPERTY_USAGE_STORAGE:
				keys[property.name] = _plain(node.get(property.name))
	return keys


func _add_collider(node: CollisionObject3D, description: Dictionary) -> void:
	if node is Area3D:
		description.kind = "area"
	elif node is RigidBody3D and not node.freeze:
		description.kind = "rigid"
	else:
		description.kind = "body"
	description.layer = node.collision_layer
	description.colour = _colour_of(node)
	var parts: Array[Part] = []
	var owned_indices := {}
	for shape_owner in node.get_shape_owners():
		var maker := node.shape_owner_get_owner(shape_owner) as Node
		var maker_path := _stage.path_of(maker if maker else node)
		for index in node.shape_owner_get_shape_count(shape_owner):
			owned_indices[node.shape_owner_get_shape_index(shape_owner, index)] = true
			if not node.is_shape_owner_disabled(shape_owner):
				var shape := node.shape_owner_get_shape(shape_owner, index).get_rid()
				parts.append(Part.new(shape, node.shape_owner_get_transform(shape_owner), maker_path))
	if node is PhysicsBody3D:
		parts.append_array(_server_parts(node.get_rid(), description.path, owned_indices))
	description.shapes = _placed_shapes(node.global_transform, parts)


## Returns the plain colour of a collider's mesh, which is its child or else its parent, or nothing.
func _colour_of(collider: Node) -> Array:
	var meshes := collider.find_children("*", "MeshInstance3D", true, false)
	var mesh := (meshes[0] if meshes.size() == 1 else collider.get_parent()) as MeshInstance3D
	if not (mesh and mesh.mesh and mesh.mesh.get_surface_count() > 0):
		return []
	var material := mesh.get_active_material(0) as BaseMaterial3D
	if not material or material.albedo_texture or material.albedo_color == Color.WHITE:
		return []
	return [material.albedo_color.r, material.albedo_color.g, material.albedo_color.b]


## Takes every body that has a collision exception with the player off all layers. Either side may have made it.
func _note_exceptions(player: PhysicsBody3D, descriptions: Dictionary) -> void:
	var excepted_by_player := player.get_collision_exceptions()
	for node: Node in descriptions:
		if node is PhysicsBody3D and (node in excepted_by_player or player in node.get_collision_exceptions()):
			descriptions[node].layer = 0
			descriptions[node].is_excepted = true


## Gives each body that has no node of its own to the node that made it, or else to the scene.
func _add_server_bodies(owners: Dictionary, descriptions: Dictionary) -> void:
	var bodies := owners.keys()
	bodies.sort()  # This is the order in which they were made, whichever engine found them.
	for body: RID in bodies:
		var node := owners[body] as Node
		if node == null or not node.is_inside_tree():
			node = _stage.scene
		if node is SoftBody3D or _is_part_of_player(node):
			continue
		if not descriptions.has(node):
			descriptions[node] = describe(node)
		var description: Dictionary = descriptions[node]
		var layer := PhysicsServer3D.body_get_collision_layer(body)
		# A node is solid or not as a whole, so one with both sorts of body keeps only the solid ones.
		var was_solid: bool = description.layer & _mask != 0
		var is_solid := layer & _mask != 0
		if was_solid and not is_solid:
			continue
		if is_solid and not was_solid:
			description.shapes = []
		description.kind = "body"
		description.layer |= layer
		var place: Transform3D = PhysicsServer3D.body_get_state(body, PhysicsServer3D.BODY_STATE_TRANSFORM)
		description.shapes.append_array(_placed_shapes(place, _server_parts(body, description.path, {})))


## Returns the shapes that the server has for a body, except for those at the given indices.
func _server_parts(body: RID, maker_path: String, skipped_indices: Dictionary) -> Array[Part]:
	var parts: Array[Part] = []
	for index in PhysicsServer3D.body_get_shape_count(body):
		if not skipped_indices.has(index):
			var shape := PhysicsServer3D.body_get_shape(body, index)
			parts.append(Part.new(shape, PhysicsServer3D.body_get_shape_transform(body, index), maker_path))
	return parts


## Returns a row for each part of a body: its shape's id, its true place in the world, and the path of its maker.
func _placed_shapes(body_place: Transform3D, parts: Array[Part]) -> Array:
	var ids: Array[String] = []
	var types: Array[int] = []
	var places: Array[Transform3D] = []
	for part in parts:
		var id := _shape_id(part.shape)
		ids.append(id)
		types.append(_shapes[id].type)
		places.append(part.place)
	if _is_jolt:
		places = Scaling.under_jolt(body_place, places, types)
	else:
		places = Scaling.under_godot_physics(body_place, places)
	var rows := []
	for index in parts.size():
		rows.append([ids[index], _matrix(places[index]), parts[index].maker_path])
	return rows


## Returns the id under which the answer has a shape's data.
func _shape_id(shape: RID) -> String:
	var id := str(shape.get_id())
	if not _shapes.has(id):
		var data: Variant = PhysicsServer3D.shape_get_data(shape)
		var fields: Dictionary = data if data is Dictionary else {"value": data}
		_shapes[id] = {"type": PhysicsServer3D.shape_get_type(shape), "is_jolt": _is_jolt}
		for key: String in fields:
			_shapes[id][key] = _plain(fields[key])
	return id


## Returns a value in a form that JSON can hold.
func _plain(value: Variant) -> Variant:
	if value is PackedVector3Array or value is PackedFloat32Array:
		return Marshalls.raw_to_base64(value.to_byte_array()) if value else ""
	if value is Vector3:
		return Stage.row(value)
	if value is Plane:
		return Stage.row(value.normal) + [value.d]
	if value is Node:
		return _stage.path_of(value) if value.is_inside_tree() else ""
	if value is bool or value is int or (value is float and is_finite(value)):
		return value
	return str(value)


## Returns the file that a node is an instance of, and those that it inherits. The level itself has none.
static func _scenes_of(node: Node) -> Array:
	if not node.scene_file_path or node.get_parent() == node.get_window():
		return []
	var paths := []
	var packed: PackedScene = load(node.scene_file_path)
	while packed:
		paths.append(packed.resource_path)
		packed = packed.get_state().get_node_instance(0)
	return paths


static func _matrix(place: Transform3D) -> Array:
	return Stage.row(place.basis.x) + Stage.row(place.basis.y) + Stage.row(place.basis.z) + Stage.row(place.origin)


## One shape of a body, with its place in that body.
class Part:
	var shape: RID
	var place: Transform3D
	var maker_path: String

	func _init(part_shape: RID, part_place: Transform3D, path: String) -> void:
		shape = part_shape
		place = part_place
		maker_path = path


## A solid node, and where it was when it was read.
class Watched:
	var node: Node3D
	var start: Transform3D
	var has_moved := false

	func _init(solid: Node3D) -> void:
		node = solid
		start = solid.global_transform
