## Finds the baked ledges near a point, at a cost that does not grow with the level.
##
## The physics engine says which bodies are near, and each body's ledges are filed in a grid of its own.
## So a ledge moves with its owner, and is gone once its owner is freed or stops colliding.
extends RefCounted

const Ledge := preload("ledge.gd")
const GROUP := &"ledgelab_ledges"
const CELL := 2.0  # metres
const MOST_SHAPES := 256  # that one query of the physics engine returns
const HANG_GAP := 0.01  # metres of air between a hanging capsule and the ledge

## The size and the speeds of the character that the ledges were baked for.
var character := {}
var _body: PhysicsBody3D
var _scenes: Array[Node] = []
var _grids := {}  # by the id of a carrier, the ledges in each cell
var _query := PhysicsShapeQueryParameters3D.new()
var _sphere := SphereShape3D.new()


func _init(body: PhysicsBody3D) -> void:
	_body = body
	_query.shape = _sphere
	_query.exclude = [body.get_rid()]


## Takes in the scenes of ledges that have come or gone. Returns whether there were any.
func refresh() -> bool:
	var scenes := _body.get_tree().get_nodes_in_group(GROUP)
	if scenes == _scenes:
		return false
	_scenes = scenes
	_grids = {}
	for scene: Node3D in scenes:
		character = scene.get_meta(&"character")
		for chain: Path3D in scene.find_children("*", "Path3D", false):
			if chain.has_meta(&"grip_edges"):  # The user may have added paths that are not ledges.
				_add_chain(scene, chain)
	return true


## Every ledge within this distance, and some that are further.
func near(point: Vector3, distance: float) -> Array[Ledge]:
	var carriers := _carriers_touching(point, distance)
	for scene in _scenes:
		carriers[scene.get_instance_id()] = scene
	var found := {}
	for id: int in carriers:
		if _grids.has(id):
			var box := AABB(point, Vector3.ZERO).grow(distance)
			for cell in _cells(carriers[id].global_transform.affine_inverse() * box):
				found.merge(_grids[id].get(cell, {}))
	var ledges: Array[Ledge] = []
	ledges.assign(found.keys())
	return ledges


## The bodies that make a ledge at a place on it. With none, there is nothing left to hold.
func bodies_at(ledge: Ledge, at: float, slack := 0.0) -> Array[RID]:
	var bodies: Array[RID] = []
	for hit in _touching(ledge.point(at) + (ledge.out() + Vector3.UP) * (0.02 + slack), 0.1 + 3 * slack):
		var node := hit.collider as Node
		if not ledge.is_owned or node == ledge.carrier or (node and ledge.carrier.is_ancestor_of(node)):
			bodies.append(hit.rid)
	return bodies


## Adds lines that show the ledges to their carriers, and returns them.
func draw() -> Array[Node]:
	var material := StandardMaterial3D.new()
	material.albedo_color = Color.YELLOW
	material.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
	var drawn: Array[Node] = []
	for id: int in _grids.keys().filter(is_instance_id_valid):
		var mesh := ImmediateMesh.new()
		mesh.surface_begin(Mesh.PRIMITIVE_LINES, material)
		for cell: Dictionary in _grids[id].values():
			for ledge: Ledge in cell:
				mesh.surface_add_vertex(ledge.grips[0] + ledge.local_out * 0.01)
				mesh.surface_add_vertex(ledge.grips[-1] + ledge.local_out * 0.01)
		mesh.surface_end()
		var lines := MeshInstance3D.new()
		lines.mesh = mesh
		instance_from_id(id).add_child(lines)
		drawn.append(lines)
	return drawn


func _add_chain(scene: Node3D, chain: Path3D) -> void:
	var owner := _find_owner(scene, chain.get_meta(&"owner", ""))
	var to_carrier := chain.transform
	if owner and chain.has_meta(&"owner_transform"):
		to_carrier = (chain.get_meta(&"owner_transform") as Transform3D).affine_inverse()
	elif owner:
		to_carrier = owner.global_transform.affine_inverse() * chain.global_transform
	var edges: PackedInt32Array = chain.get_meta(&"grip_edges")
	var grips: PackedVector3Array = chain.get_meta(&"grips")
	var hang: PackedVector3Array = chain.get_meta(&"hang")
	var stand: Array = chain.get_meta(&"stand")
	var radius: float = character.radius
	var ledge := Ledge.new()
	for index in edges.size():
		var away := (hang[index] - grips[index]).slide(Vector3.UP)
		var onto: Vector3 = stand[index] - grips[index] if stand[index] != null else Vector3.INF
		ledge.grips.append(to_carrier * grips[index])
		ledge.clearances.append(away.length() - radius - HANG_GAP)
		ledge.landings.append(Vector2(Vector2(onto.x, onto.z).length() / radius, onto.y))
		if index + 1 == edges.size() or edges[index + 1] != edges[index]:
			ledge.local_out = to_carrier.basis * away.normalized()
			ledge.carrier = owner if owner else scene
			ledge.is_owned = owner != null
			_file(ledge)
			ledge = Ledge.new()


func _file(ledge: Ledge) -> void:
	var id := ledge.carrier.get_instance_id()
	var grid: Dictionary = _grids.get(id, {})
	_grids[id] = grid
	var run := ledge.grips[-1] - ledge.grips[0]
	var steps := ceili(run.length() / CELL) + 1
	for step in steps:
		for cell in _cells(AABB(ledge.grips[0] + run * step / steps, run / steps).abs()):
			grid[cell] = grid.get(cell, {})
			grid[cell][ledge] = true


func _touching(centre: Vector3, radius: float) -> Array[Dictionary]:
	_sphere.radius = radius
	_query.transform.origin = centre
	_query.collision_mask = _body.collision_mask
	return _body.get_world_3d().direct_space_state.intersect_shape(_query, MOST_SHAPES)


## The bodies that touch a ball, and all their ancestors, by their ids.
func _carriers_touching(centre: Vector3, radius: float) -> Dictionary:
	var found := {}
	for hit in _touching(centre, radius):
		var node := hit.collider as Node
		while node and not found.has(node.get_instance_id()):
			found[node.get_instance_id()] = node
			node = node.get_parent()
	return found


## An owner's path starts at the root of the level, which is an ancestor of the ledges or is beside one.
static func _find_owner(scene: Node, path: String) -> Node3D:
	var above := scene.get_parent() if path else null
	while above:
		for root: Node in [above] if above.has_node(path) else above.get_children():
			if root.has_node(path):
				return root.get_node(path) as Node3D
		above = above.get_parent()
	return null


static func _cells(box: AABB) -> Array[Vector3i]:
	var low := Vector3i((box.position / CELL).floor())
	var high := Vector3i((box.end / CELL).floor())
	var cells: Array[Vector3i] = []
	for x in range(low.x, high.x + 1):
		for y in range(low.y, high.y + 1):
			for z in range(low.z, high.z + 1):
				cells.append(Vector3i(x, y, z))
	return cells
