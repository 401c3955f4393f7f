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


## Surveys a box. Each place is a point, and then the index of its platform or -1.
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
			places.append_array(_places_at((Vector2(column) + Vector2(0.5, 0.5)) * cell, box, request.least_normal_y))
			if places.size() > first:
				columns[column] = range(first, places.size())
	var links := _links(columns, places, request.steepest * cell + 0.05)
	for point in _likely_points(request.points):
		var spot := Vector2(point.x, point.z)
		for place: Array in _places_at(spot, box, request.least_normal_y):
			if not _is_on_grid(place, columns, places, cell):
				columns.get_or_add(Vector2i((spot / cell).floor()), []).append(places.size())
				places.append(place)
	for index: int in request.may_appear:
		_add_absent_floor(index, places, links)
	var carriers := {}
	for node: Node3D in _movers:
		var inverse := node.global_transform.affine_inverse()
		var rows := Stage.row(inverse.basis.x) + Stage.row(inverse.basis.y) + Stage.row(inverse.basis.z)
		carriers[_movers[node]] = {"origin": Stage.row(node.global_position), "to_local": rows + Stage.row(inverse.origin)}
	await _stage.tree.process_frame
	return {"cell": cell, "places": places, "links": links, "carriers": carriers}


## Answers whether each path, of straight lines between points, is free of all that stays where it is.
func are_clear(request: Dictionary) -> Dictionary:
	var passed := _passed_bodies()
	for index: int in request.movers:
		if _things.is_present(index):
			passed.append(_things.colliders[index].get_rid())
	var ray := PhysicsRayQueryParameters3D.create(Vector3.ZERO, Vector3.ZERO, _stage.player_mask, passed)
	await _stage.tree.physics_frame
	var space := _stage.world().direct_space_state
	var clear := []
	for path: Array in request.paths:
		var is_clear := true
		for number in path.size() - 1:
			ray.from = Stage.vector(path[number])
			ray.to = Stage.vector(path[number + 1])
			is_clear = is_clear and (ray.from == ray.to or space.intersect_ray(ray).is_empty())
		clear.append(is_clear)
	await _stage.tree.process_frame
	return {"clear": clear}


## Returns the bodies that are never in the player's way: itself, those that it ignores, and loose ones.
func _passed_bodies() -> Array[RID]:
	var passed: Array[RID] = [_stage.player.get_rid()]
	for body in _stage.player.get_collision_exceptions():
		passed.append(body.get_rid())
	for index in _things.colliders.size():
		if _things.is_present(index) and Things.is_loose(_things.colliders[index]):
			passed.append(_things.colliders[index].get_rid())
	return passed


func _prepare(request: Dictionary) -> void:
	_movers = {}
	_shunned = {}
	var passed := _passed_bodies()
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
	body.height = maxf(request.height * 0.95 - KNEE, 0.1)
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


## Returns the points under which there may be ground that is narrower than the grid: those given, and each solid's.
func _likely_points(given: Array) -> Array[Vector3]:
	var points: Array[Vector3] = []
	points.assign(given.map(Stage.vector))
	for node: Node3D in _stage.scene.find_children("*", "Node3D", true, false):
		if node.is_class("CSGShape3D") or (node is CollisionShape3D and _things.is_solid(node.get_parent())):
			points.append(node.global_position)
	return points


## Adds places on a scripted platform that is not solid at the moment, since it may appear by the time it is needed.
func _add_absent_floor(index: int, places: Array, links: Array) -> void:
	if not _things.is_present(index) or _things.listens(index):
		return
	var box := _things.box_of(index)
	var radius := minf(box.size.x, box.size.z) / 4
	var top := box.get_center() + Vector3.UP * box.size.y / 2
	if box.size.y > 4 * radius or _things.colliders[index].process_mode == Node.PROCESS_MODE_DISABLED:
		return
	var middle := places.size()
	places.append(Stage.row(top) + [-1])
	for direction: Vector3 in [Vector3.LEFT, Vector3.RIGHT, Vector3.FORWARD, Vector3.BACK]:
		links.append([middle, places.size()])
		places.append(Stage.row(top + direction * radius) + [-1])


## Returns whether a place already has one beside it, at about its height and on the same platform.
func _is_on_grid(place: Array, columns: Dictionary, places: Array, cell: float) -> bool:
	var point := Stage.vector(place)
	var middle := Vector2i(floori(point.x / cell), floori(point.z / cell))
	for number in 9:
		for index: int in columns.get(middle + Vector2i(number / 3 - 1, number % 3 - 1), []):
			var offset := Stage.vector(places[index]) - point
			if places[index][3] == place[3] and absf(offset.y) < KNEE and offset.length() < 1.5 * cell:
				return true
	return false


func _places_at(spot: Vector2, box: AABB, least_normal_y: float) -> Array:
	var places := []
	if not box.has_point(Vector3(spot.x, box.get_center().y, spot.y)):
		return places
	_ray.from = Vector3(spot.x, box.end.y, spot.y)
	_ray.to = Vector3(spot.x, box.position.y, spot.y)
	for floor_number in MOST_FLOORS:
		var hit := _space.intersect_ray(_ray)
		if hit.is_empty():
			break
		var point: Vector3 = hit.position
		if hit.normal.y >= least_normal_y and not _shunned.has(hit.collider) and _is_clear(point):
			places.append([spot.x, point.y, spot.y, _movers.get(hit.collider, -1)])
		_ray.from = point + Vector3.DOWN * 0.1
	return places


func _is_clear(foot: Vector3) -> bool:
	_body.transform.origin = foot + Vector3.UP * (KNEE + _body.shape.height / 2)
	if _space.intersect_shape(_body, 1):
		return false
	if _shunned.is_empty():
		return true
	_area.transform.origin = foot + Vector3.UP * _stage.shape.size.y / 2
	return not _space.intersect_shape(_area, 8).any(func(hit: Dictionary) -> bool: return _shunned.has(hit.collider))


## Returns pairs of places in neighbouring columns, with little between their heights and no wall between them.
func _links(columns: Dictionary, places: Array, most_rise: float) -> Array:
	var links := []
	for column: Vector2i in columns:
		for neighbour: Vector2i in [column + Vector2i.RIGHT, column + Vector2i.DOWN]:
			for here: int in columns[column]:
				for there: int in columns.get(neighbour, []):
					if absf(places[here][1] - places[there][1]) > most_rise or places[here][3] != places[there][3]:
						continue
					_ray.from = Stage.vector(places[here]) + Vector3.UP * KNEE
					_ray.to = Stage.vector(places[there]) + Vector3.UP * KNEE
					if _space.intersect_ray(_ray).is_empty():
						links.append([here, there])
	return links
