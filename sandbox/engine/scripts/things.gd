## The areas and bodies of the level. Each is known by its index, which is the same at every start.
extends RefCounted

const Stage := preload("stage.gd")
const Reader := preload("reader.gd")
const Memory := preload("memory.gd")
const PlayerBody := preload("player_body.gd")
const MOST_PARTS := 6  # An instance with more areas and bodies is a part of the level, and no one thing.
const WIDEST := 6.0  # metres between the parts of one thing
const AJAR := 0.4  # metres by which a door has moved when it counts as opening
const SHRUNK := 0.2  # the share of its size below which a mesh is as good as gone

var colliders := []
var wholes := []  # the thing that each collider is part of
var _boxes := {}  # of colliders, in their own space, by index
var _stage: Stage
var _reader: Reader
var _speck := SphereShape3D.new()  # It is made early, since physics on its own thread learns of a shape a frame late.


func _init(stage: Stage, reader: Reader) -> void:
	_stage = stage
	_reader = reader
	_speck.radius = 0.01


## Lists the level's areas and bodies. It is called once the level is ready.
func take_census(_request: Dictionary) -> Dictionary:
	colliders = _colliders_now()
	_boxes = {}
	var counts := {}  # of the colliders in and under each node
	for collider: Node in colliders:
		var node := collider
		while node != _stage.scene:
			counts[node] = counts.get(node, 0) + 1
			node = node.get_parent()
	wholes = colliders.map(func(collider: Node) -> Node: return _whole_of(collider, counts))
	_stage.note_level(_swappable_level(counts))
	return {"paths": colliders.map(_stage.path_of)}


## Lists them again after the level has been reloaded, so that each has the index that its path had before.
func match_census(paths: Array) -> void:
	take_census({})
	var indices := []
	for index in paths.size():
		var has_own_name: bool = "@" not in paths[index]
		if has_own_name:
			indices.append(colliders.find(_stage.scene.get_node_or_null(paths[index])))
		else:
			indices.append(index if colliders.size() == paths.size() else -1)
	wholes = indices.map(func(index: int) -> Node: return wholes[index] if index >= 0 else null)
	colliders = indices.map(func(index: int) -> Node: return colliders[index] if index >= 0 else null)


## Describes each collider that may act on the player, and every node above those.
func describe(_request: Dictionary) -> Dictionary:
	await _stage.tree.physics_frame
	var acts := {}
	for index in colliders.size():
		if is_present(index) and _may_act(colliders[index], wholes[index]):
			acts[wholes[index]] = true
	var parts := []
	var nodes := {}
	for index in colliders.size():
		if not is_present(index) or not acts.has(wholes[index]) or not _meets_player(colliders[index]):
			continue
		if local_box(index).size == Vector3.ZERO:
			continue
		parts.append(_describe_part(index))
		var node: Node = colliders[index]
		while node != _stage.scene:
			nodes[_stage.path_of(node)] = _reader.describe(node)
			node = node.get_parent()
	await _stage.tree.process_frame
	return {"parts": parts, "nodes": nodes, "reads_clock": _reads_clock()}


func ask_presence(request: Dictionary) -> Dictionary:
	return {"is_present": is_present(int(request.index))}


func is_present(index: int) -> bool:
	return index < colliders.size() and is_instance_valid(colliders[index]) and colliders[index].is_inside_tree()


## Returns the box round a collider's shapes, in its own space.
func local_box(index: int) -> AABB:
	if not _boxes.has(index):
		_boxes[index] = PlayerBody.shapes_box(colliders[index])
	return _boxes[index]


func position_of(index: int) -> Vector3:
	return colliders[index].global_position if is_present(index) else Vector3.ZERO


func box_of(index: int) -> AABB:
	return colliders[index].global_transform * local_box(index)


## Returns the level direction in which a collider is the thinnest.
func thin_axis_of(index: int) -> Vector3:
	var basis: Basis = colliders[index].global_basis
	var size := local_box(index).size * basis.get_scale().abs()
	return basis[size.min_axis_index()].slide(Vector3.UP).normalized()


## Returns whether a solid body has gone, stopped colliding, or moved or swung well away from a place.
func has_left(index: int, place: Transform3D) -> bool:
	if not listens(index):
		return true
	var box := local_box(index)
	var now: Transform3D = colliders[index].global_transform
	return [box.position, box.end].any(func(corner: Vector3) -> bool: return (now * corner).distance_to(place * corner) > AJAR)


## Returns where an anchor is now. It is a point in the space of a collider, or in the world if it names none.
func locate(anchor: Dictionary) -> Vector3:
	var index := int(anchor.carrier)
	if index >= 0 and is_present(index):
		return colliders[index].global_transform * Stage.vector(anchor.local)
	return Stage.vector(anchor.point)


## Returns what shows whether a thing is still there and still listens.
func look_at(index: int) -> Dictionary:
	var whole: Variant = wholes[index]
	if not is_instance_valid(whole) or not whole.is_inside_tree():
		return {}
	var meshes := 0.0
	for mesh: Node3D in whole.find_children("*", "GeometryInstance3D", true, false):
		var is_effect: bool = mesh is GPUParticles3D or mesh is CPUParticles3D
		if mesh.is_visible_in_tree() and not is_effect and mesh.global_basis.get_scale().length() > 0.001:
			meshes += mesh.global_basis.get_scale().length()
	var flags := {}
	for node: Variant in [whole, colliders[index]]:
		if is_instance_valid(node):
			for name in Memory.variables_of(node):
				if node.get(name) is bool:
					flags[name] = node.get(name)
	var is_visible: bool = whole is Node3D and whole.is_visible_in_tree()
	return {"meshes": meshes, "visible": is_visible, "listens": listens(index), "flags": flags}


## Returns the ways in which a thing has changed since an earlier look.
func signs_since(index: int, before: Dictionary) -> Array:
	var now := look_at(index)
	if now.is_empty():
		return ["gone"]
	var signs := []
	if (before.visible and not now.visible) or now.meshes < SHRUNK * before.meshes:
		signs.append("hidden")
	if before.listens and not now.listens:
		signs.append("deaf")
	if before.flags != now.flags:
		signs.append("flagged")
	return signs


## Returns the place of each body that is solid to the player and that physics does not move, by its index.
func solid_places() -> Dictionary:
	var places := {}
	for index in colliders.size():
		if is_present(index) and is_solid(colliders[index]) and not is_loose(colliders[index]) and listens(index):
			places[index] = colliders[index].global_position
	return places


func is_solid(node: Node) -> bool:
	return node is PhysicsBody3D and node.collision_layer & _stage.player_mask != 0


static func is_loose(node: Node) -> bool:
	return (node is RigidBody3D and not node.freeze) or node is PhysicalBone3D


## Returns every plain value that the game keeps outside its things: in the player, the autoloads and its managers.
func ledger() -> Dictionary:
	var values := {}
	var skipped := {}
	for whole: Variant in wholes:
		if is_instance_valid(whole):
			skipped[whole] = true
	_add_ledger(_stage.tree.root, "", skipped, values)
	return values


## Returns the present values of some keys of the ledger.
func kept_values(keys: Array) -> Array:
	var values := {}
	for key: String in keys:
		var label := key.get_slice(":", 0)
		var node := _node_labelled(label)
		if node:
			Memory.add_to_ledger(node, label, values)
	return keys.map(func(key: String) -> Variant: return values.get(key))


## Returns the text that the screen shows, by the path of each label.
func shown_texts() -> Dictionary:
	var texts := {}
	for control: Control in _stage.tree.root.find_children("*", "Control", true, false):
		var has_text := control is Label or control is RichTextLabel or control is Button
		if has_text and control.text and control.is_visible_in_tree():
			texts[str(control.get_path())] = control.text
	return texts


func _add_ledger(node: Node, label: String, skipped: Dictionary, values: Dictionary) -> void:
	Memory.add_to_ledger(node, label, values)
	for child in node.get_children():
		if child == _stage.player:
			_add_ledger(child, "player", skipped, values)
		elif not skipped.has(child):
			# Godot numbers the names that it makes up, and the numbers differ at every start.
			var name := "#%d" % child.get_index() if child.name.begins_with("@") else str(child.name)
			_add_ledger(child, label + "/" + name, skipped, values)


func _node_labelled(label: String) -> Node:
	var steps := label.split("/")
	var node: Variant = _stage.player if steps[0] == "player" else _stage.tree.root
	for step in steps.slice(1):
		if not is_instance_valid(node):
			return null
		if step.begins_with("#"):
			node = node.get_child(int(step)) if int(step) < node.get_child_count() else null
		else:
			node = node.get_node_or_null(step)
	return node if is_instance_valid(node) else null


## Returns whether an area is monitoring, or a body is solid.
func listens(index: int) -> bool:
	if not is_present(index):
		return false
	var node: CollisionObject3D = colliders[index]
	if node.process_mode == Node.PROCESS_MODE_DISABLED or not (node.can_process() or _stage.tree.paused):
		return false
	if Array(node.get_shape_owners()).all(node.is_shape_owner_disabled):
		return false
	return node.monitoring if node is Area3D else node.collision_layer != 0


func _colliders_now() -> Array:
	var world := _stage.world()
	var listed := []
	for node: CollisionObject3D in _stage.scene.find_children("*", "CollisionObject3D", true, false):
		var is_players := node == _stage.player or _stage.player.is_ancestor_of(node)
		if not is_players and node.get_world_3d() == world:
			listed.append(node)
	return listed


## Returns the small scene that a collider belongs to, or else the nearest small node with a script, or else itself.
func _whole_of(collider: Node, counts: Dictionary) -> Node:
	var scripted: Node = null
	var node := collider
	while counts.get(node, INF) <= MOST_PARTS and _is_small(node, collider):
		if node.scene_file_path.ends_with("scn"):
			var is_container: bool = scripted == collider and node != collider and node.get_script() == null
			return scripted if is_container and counts[node] > 1 else node
		if scripted == null and node.get_script():
			scripted = node
		node = node.get_parent()
	return scripted if scripted and counts[scripted] <= 2 else collider


## Returns whether all that is solid or sensing under a node lies close to one collider of it.
func _is_small(node: Node, collider: Node3D) -> bool:
	if node.is_ancestor_of(_stage.player):
		return false
	if node == collider:
		return true
	for other: Node3D in node.find_children("*", "Node3D", true, false):
		var is_ground: bool = other.is_class("GridMap") or (other.is_class("CSGShape3D") and other.use_collision)
		if (is_ground or other is CollisionObject3D) and other.global_position.distance_to(collider.global_position) > WIDEST:
			return false
		if other != collider and other is Area3D and other.scene_file_path and not other.is_ancestor_of(collider):
			return false
	return true


## Returns the instance that holds most of the level, in a game that swaps its levels under one root.
func _swappable_level(counts: Dictionary) -> Node:
	for node: Node in counts:
		if node.scene_file_path and counts[node] > maxi(2, colliders.size() / 2):
			return node
	return null


func _may_act(collider: Node, whole: Node) -> bool:
	var has_groups := collider.get_groups().any(func(group: String) -> bool: return not group.begins_with("_"))
	return collider is Area3D or has_groups or collider.get_script() != null or whole.get_script() != null


## Returns whether the player's body, or one of its own areas, and this collider can notice each other.
func _meets_player(collider: CollisionObject3D) -> bool:
	for part: CollisionObject3D in [_stage.player] + _stage.player.find_children("*", "Area3D", true, false):
		if collider.collision_mask & part.collision_layer or collider.collision_layer & part.collision_mask:
			return true
	return false


func _describe_part(index: int) -> Dictionary:
	var node: CollisionObject3D = colliders[index]
	var whole: Node = wholes[index]
	var box := box_of(index)
	var handlers := []
	for signal_name: String in ["body_entered", "area_entered"]:
		if node.has_signal(signal_name):
			for connection: Dictionary in node.get_signal_connection_list(signal_name):
				var callable: Callable = connection.callable
				handlers.append("" if callable.is_custom() and node.get_script() else str(callable.get_method()))
	var texts := whole.find_children("*", "Label3D", true, false) + whole.find_children("*", "Label", true, false)
	return {
		"index": index,
		"path": _stage.path_of(node),
		"whole": _stage.path_of(whole),
		"is_area": node is Area3D,
		"is_solid": is_solid(node),
		"is_loose": is_loose(node),
		"is_character": node is CharacterBody3D and node.is_physics_processing(),
		"box": Stage.row(box.position) + Stage.row(box.end),
		"local": Stage.row(local_box(index).get_center()),
		"local_top": Stage.row(node.to_local(box.get_center() + Vector3.UP * box.size.y / 2)),
		"origin": Stage.row(whole.global_position if whole is Node3D else node.global_position),
		"handlers": handlers,
		"has_text": not texts.is_empty(),
		"is_buried": _is_buried(box.get_center(), whole),
	}


func _is_buried(point: Vector3, whole: Node) -> bool:
	var query := PhysicsShapeQueryParameters3D.new()
	query.shape = _speck
	query.transform.origin = point
	query.collision_mask = _stage.player_mask
	for hit in _stage.world().direct_space_state.intersect_shape(query):
		var body := hit.collider as Node
		if body and body != _stage.player and body != whole and not whole.is_ancestor_of(body):
			return true
	return false


## Returns whether a script in the running game reads the wall clock, outside its menus and its HUD.
func _reads_clock() -> bool:
	var pattern := RegEx.create_from_string("(?m)^[^#\\n]*get_(ticks_[mu]sec|unix_time_from_system)")
	var scripts := {}
	for node: Node in _stage.tree.root.find_children("*", "", true, false):
		var script: Script = null if node is CanvasItem else node.get_script()
		while script and not scripts.has(script):
			scripts[script] = true
			if pattern.search(script.source_code):
				return true
			script = script.get_base_script()
	return false
