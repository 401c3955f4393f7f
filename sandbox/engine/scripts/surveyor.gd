## Finds, with rays, the places where the player could stand, and which of them adjoin.
extends RefCounted

const Stage := preload("stage.gd")
const Things := preload("things.gd")
const TILE := 8.0  # metres. A tile that holds nothing solid is passed over.
const FINEST := 0.5  # metres between columns
const MOST_COLUMNS := 40000  # Wider ground gets a coarser grid.
const MOST_FLOORS := 12  # in one column
const KNEE := 0.45  # metres, under which an obstacle is hopped over
const GIRTH := 0.7  # the share of the player's width that must be clear, which allows for the grid's coarseness
const SAMPLE_EVERY := 0.25  # seconds
const FIRST_WATCH := 5.0  # seconds, in which a platform must begin to move
const LONGEST_WATCH := 32.0  # seconds

var _stage: Stage
var _things: Things
var _space: PhysicsDirectSpaceState3D
var _ray := PhysicsRayQueryParameters3D.new()
var _body := PhysicsShapeQueryParameters3D.new()
var _area := PhysicsShapeQueryParameters3D.new()
var _movers := {}  # the index of each moving platform, by its node
var _shunned := {}  # the areas and bodies in which the player must not stand


func _init(stage: Stage, things: Things) -> void:
	_stage = stage
	_things = things


## Watches the solid bodies, and answers with the positions of those that move.
func track(_request: Dictionary) -> Dictionary:
	var first := _things.solid_places()
	var tracks := {}
	for sample in int(LONGEST_WATCH / SAMPLE_EVERY):
		if sample * SAMPLE_EVERY >= FIRST_WATCH and tracks.is_empty():
			break
		for tick in int(SAMPLE_EVERY * Engine.physics_ticks_per_second):
			await _stage.step()
		for index: int in first:
			if not _things.is_present(index):
				continue
			var position: Vector3 = _things.colliders[index].global_position
			if tracks.has(index):
				tracks[index].append(Stage.row(position))
			elif position.distance_to(first[index]) > 0.05:
				tracks[index] = [Stage.row(first[index]), Stage.row(position)]
	return {"tracks": tracks}


## Surveys a box. Each place is its column's two numbers, its height, and the index of its platform or -1.
func survey(request: Dictionary) -> Dictionary:
	_prepare(request)
	var box := AABB(Stage.vector(request.box.slice(0, 3)), Vector3.ZERO).expand(Stage.vector(request.box.slice(3)))
	var pillar := BoxShape3D.new()
	pillar.size = Vector3(TILE, box.size.y, TILE)
	await _stage.tree.physics_frame  # Physics on its own thread knows only the shapes that were made before this.
	_space = _stage.world().direct_space_state
	var tiles := _solid_tiles(box, pillar)
	var across := clampi(int(sqrt(float(MOST_COLUMNS) / maxi(tiles.size(), 1))), 2, int(TILE / FINEST))
	var cell := TILE / across
	var places := []
	var columns := {}
	for tile: Vector2i in tiles:
		for number in across * across:
			var column := tile * across + Vector2i(number / across, number % across)
			var first := places.size()
			_add_places(column, cell, box, request.least_normal_y, places)
			if places.size() > first:
				columns[column] = range(first, places.size())
	var links := _links(columns, places, cell, request.steepest * cell + 0.05)
	var carriers := {}
	for node: Node3D in _movers:
		var inverse := node.global_transform.affine_inverse()
		var rows := Stage.row(inverse.basis.x) + Stage.row(inverse.basis.y) + Stage.row(inverse.basis.z)
		carriers[_movers[node]] = {"origin": Stage.row(node.global_position), "to_local": rows + Stage.row(inverse.origin)}
	await _stage.tree.process_frame
	return {"cell": cell, "places": places, "links": links, "carriers": carriers}


func _prepare(request: Dictionary) -> void:
	_movers = {}
	_shunned = {}
	var passed: Array[RID] = [_stage.player.get_rid()]
	for body in _stage.player.get_collision_exceptions():
		passed.append(body.get_rid())
	for index in _things.colliders.size():
		if _things.is_present(index) and Things.is_loose(_things.colliders[index]):
			passed.append(_things.colliders[index].get_rid())
	_ray.exclude = passed
	for index: int in request.movers:
		if _things.is_present(index):
			_movers[_things.colliders[index]] = index
			passed.append(_things.colliders[index].get_rid())
	for index: int in request.shunned:
		if _things.is_present(index):
			_shunned[_things.colliders[index]] = true
	var size := _stage.shape.size
	var body := CylinderShape3D.new()
	body.radius = GIRTH * minf(size.x, size.z) / 2
	body.height = maxf(size.y * 0.95 - KNEE, 0.1)
	_body.shape = body
	_body.exclude = passed
	_body.collision_mask = _stage.player_mask
	_ray.collision_mask = _stage.player_mask
	var whole := BoxShape3D.new()
	whole.size = size + Vector3(0.3, 0, 0.3)
	_area.shape = whole
	_area.collide_with_areas = true
	_area.collide_with_bodies = false


func _solid_tiles(box: AABB, column: BoxShape3D) -> Array[Vector2i]:
	var query := PhysicsShapeQueryParameters3D.new()
	query.shape = column
	query.collision_mask = _stage.player_mask
	var tiles: Array[Vector2i] = []
	for x in range(floori(box.position.x / TILE), ceili(box.end.x / TILE)):
		for z in range(floori(box.position.z / TILE), ceili(box.end.z / TILE)):
			query.transform.origin = Vector3((x + 0.5) * TILE, box.get_center().y, (z + 0.5) * TILE)
			if _space.intersect_shape(query, 1):
				tiles.append(Vector2i(x, z))
	return tiles


func _add_places(column: Vector2i, cell: float, box: AABB, least_normal_y: float, places: Array) -> void:
	_ray.from = Vector3((column.x + 0.5) * cell, box.end.y, (column.y + 0.5) * cell)
	_ray.to = Vector3(_ray.from.x, box.position.y, _ray.from.z)
	for floor_number in MOST_FLOORS:
		var hit := _space.intersect_ray(_ray)
		if hit.is_empty():
			return
		var point: Vector3 = hit.position
		if hit.normal.y >= least_normal_y and not _shunned.has(hit.collider) and _is_clear(point):
			places.append([column.x, column.y, point.y, _movers.get(hit.collider, -1)])
		_ray.from = point + Vector3.DOWN * 0.1


func _is_clear(foot: Vector3) -> bool:
	_body.transform.origin = foot + Vector3.UP * (KNEE + _body.shape.height / 2)
	if _space.intersect_shape(_body, 1):
		return false
	if _shunned.is_empty():
		return true
	_area.transform.origin = foot + Vector3.UP * _stage.shape.size.y / 2
	return not _space.intersect_shape(_area, 8).any(func(hit: Dictionary) -> bool: return _shunned.has(hit.collider))


## Returns pairs of places in neighbouring columns, with little between their heights and no wall between them.
func _links(columns: Dictionary, places: Array, cell: float, most_rise: float) -> Array:
	var links := []
	for column: Vector2i in columns:
		for neighbour: Vector2i in [column + Vector2i.RIGHT, column + Vector2i.DOWN]:
			for here: int in columns[column]:
				for there: int in columns.get(neighbour, []):
					if absf(places[here][2] - places[there][2]) > most_rise or places[here][3] != places[there][3]:
						continue
					_ray.from = Vector3((column.x + 0.5) * cell, places[here][2] + KNEE, (column.y + 0.5) * cell)
					_ray.to = Vector3((neighbour.x + 0.5) * cell, places[there][2] + KNEE, (neighbour.y + 0.5) * cell)
					if _space.intersect_ray(_ray).is_empty():
						links.append([here, there])
	return links
