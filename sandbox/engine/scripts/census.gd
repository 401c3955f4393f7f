## Finds the bodies that GridMaps, CSG and scripts make in the physics server alone, by asking the space for them.
##
## Godot Physics looks at no more than 2,048 shapes in a query, and counts those that the query excludes.
## So while a space is crowded, what has been seen is taken out of it. All is put back before the game goes on.
extends RefCounted

const CROWD := 1024  # shapes, well under those 2,048
const HITS_PER_QUERY := 256
const BOX_SIZES := [40000.0, 400000.0]  # metres. The larger reaches all that a level may hold, but is less exact.
# A query passes over a triangle that has its back to the middle of the box, so the box is moved to each side.
const SIDES := [Vector3.UP, Vector3.DOWN, Vector3.LEFT, Vector3.RIGHT, Vector3.FORWARD, Vector3.BACK]

var _world: World3D
var _owners := {}  # the object that each body reports as its collider, or null, by the body's RID
var _node_bodies: Array[RID] = []
var _node_areas: Array[RID] = []
var _seen_bodies: Array[RID] = []  # those with no node that are still in the space
var _soft_bodies: Array[RID] = []
var _lifted_bodies: Array[RID] = []
var _lifted_areas: Array[RID] = []


## The nodes are all those that have a body or an area of their own in the world.
func _init(world: World3D, nodes: Array[CollisionObject3D]) -> void:
	_world = world
	for node in nodes:
		if node is Area3D:
			_node_areas.append(node.get_rid())
		else:
			_node_bodies.append(node.get_rid())


## Returns the collider of each body that has no node of its own, by the body's RID. Call it in a physics frame.
func take(has_query_limit: bool) -> Dictionary:
	_sweep()
	while has_query_limit and _shapes_in_space() >= CROWD:
		_make_room()
		_sweep()
	for body in _lifted_bodies:
		PhysicsServer3D.body_set_space(body, _world.space)
	for area in _lifted_areas:
		PhysicsServer3D.area_set_space(area, _world.space)
	return _owners


## Notes every new body that the space will give.
func _sweep() -> void:
	var box := BoxShape3D.new()
	var query := PhysicsShapeQueryParameters3D.new()
	query.shape = box
	for size: float in BOX_SIZES:
		box.size = Vector3.ONE * size
		# Physics that has its own thread carries out the changes that wait for it before it answers this.
		PhysicsServer3D.shape_get_data(box.get_rid())
		for side: Vector3 in SIDES:
			query.transform = Transform3D(Basis(), side * size / 4)
			while _note_hits(query):
				pass


## Makes one query, and returns whether it gave a new body.
func _note_hits(query: PhysicsShapeQueryParameters3D) -> bool:
	query.exclude = _node_bodies + _seen_bodies + _soft_bodies
	var count_before := _owners.size()
	for hit in _world.direct_space_state.intersect_shape(query, HITS_PER_QUERY):
		if not _owners.has(hit.rid):
			_owners[hit.rid] = hit.collider
			if hit.collider is SoftBody3D:
				_soft_bodies.append(hit.rid)
			else:
				_seen_bodies.append(hit.rid)
	return _owners.size() > count_before


func _shapes_in_space() -> int:
	var count := 0
	for body: RID in _node_bodies + _seen_bodies:
		count += PhysicsServer3D.body_get_shape_count(body)
	for area in _node_areas:
		count += PhysicsServer3D.area_get_shape_count(area)
	return count


## Takes some of what has been seen out of the space. Nodes go last, since an area would notice that one had left.
func _make_room() -> void:
	if not _seen_bodies.is_empty():
		_lift(_seen_bodies)
		return
	_lift(_node_bodies)
	for area in _node_areas:
		PhysicsServer3D.area_set_space(area, RID())
	_lifted_areas.append_array(_node_areas)
	_node_areas.clear()


func _lift(bodies: Array[RID]) -> void:
	for body in bodies:
		PhysicsServer3D.body_set_space(body, RID())
	_lifted_bodies.append_array(bodies)
	bodies.clear()
