## Lets the CharacterBody3D above it catch baked ledges, hang, shimmy, climb and let go.
##
## Call it at the top of the player's _physics_process:
## [codeblock]
## if $LedgeGrabber.update(delta, wish_direction, climb_pressed, drop_pressed):
##     return
## [/codeblock]
class_name LedgeGrabber
extends Node

signal state_changed(state: State)
signal caught
signal shimmy_started
signal shimmy_stopped
signal climb_started
signal climbed
signal let_go

enum State { FREE, HANGING, SHIMMYING, CLIMBING }

const Ledge := preload("ledge.gd")
const LedgeMap := preload("ledge_map.gd")
const ARM := 0.25  # metres past its radius at which the capsule can catch a ledge
const AIMED := 0.499  # the cosine of the widest angle at which a ledge counts as aimed at
const ALONG := 0.499  # the share of the wish that must lie along the ledge for a shimmy
const SAME_WISH := 0.985  # While the wish keeps this cosine, a shimmy goes on round corners.
const LINK := 0.03  # metres within which two ledges join
const HAND_OVER := 0.15  # metres between the places to hang on the two sides of an inner corner
const SKIN := 0.005  # metres of overlap that do not count, since the capsule may just touch
const LIFTS: Array[float] = [0.0, 0.35, 1.2]  # radii above a ledge at which a climb tries to pass

## Metres from the foot to the hands. At 0, they are as far above the head as the baked character's.
@export var hand_height := 0.0
## Metres per second. At 0, it is the baked character's.
@export var shimmy_speed := 0.0
## Seconds. At 0, it is the baked character's.
@export var climb_time := 0.0
## Draws the ledges in the running game.
@export var draw_ledges := false

var state := State.FREE
## The horizontal direction toward the ledge that is held. Turn the model to it.
var facing := Vector3.ZERO

var _body: CharacterBody3D
var _map: LedgeMap
var _radius: float
var _height: float
var _foot_offset: Vector3
var _query := PhysicsShapeQueryParameters3D.new()
var _lines: Array[Node] = []
var _grip: Grip
var _released: Grip  # It is not caught again before the next landing.
var _last_foot := Vector3.INF
var _last_starts := {}  # where the ledges that were near began, on the tick before
var _was_pressed: Array[bool] = [false, false]
var _wish := Vector3.ZERO
var _way := 0  # of the shimmy: 1 along the ledge, -1 against it
var _path: Array[Vector3] = []  # of the climb, in the carrier's space
var _climbed := 0.0  # as a share


## A place on a ledge or, in a corner, a share of the way from there to a place on the next.
class Grip:
	var ledge: Ledge
	var at: float
	var next: Ledge
	var next_at: float
	var share := 0.0

	func _init(on: Ledge, metres: float, toward: Ledge = null, metres_there := 0.0, done := 0.0) -> void:
		ledge = on
		at = metres
		next = toward
		next_at = metres_there
		share = done

	func exists() -> bool:
		return ledge.exists() and (next == null or next.exists())

	## In radians, positive round an outer corner. The end of a sheet is a half turn round the outside.
	func turn() -> float:
		var angle := ledge.out().signed_angle_to(next.out(), Vector3.UP) if next else 0.0
		return PI if angle < -3.1 else angle

	func point() -> Vector3:
		return ledge.point(at).lerp(next.point(next_at), share) if next else ledge.point(at)

	func out() -> Vector3:
		return ledge.out().rotated(Vector3.UP, turn() * share)


func _ready() -> void:
	_body = get_parent() as CharacterBody3D
	assert(_body, "A LedgeGrabber must be the child of a CharacterBody3D.")
	_map = LedgeMap.new(_body)


## Returns true while it is hanging or climbing, and has moved the body itself.
## [param wish_direction] is in the world's space, and only its direction counts.
func update(delta: float, wish_direction: Vector3, climb_pressed: bool, drop_pressed: bool) -> bool:
	var wish := wish_direction.slide(Vector3.UP)
	wish = wish.normalized() if wish.length() > 0.01 else Vector3.ZERO
	var climbs := climb_pressed and not _was_pressed[0]
	var drops := drop_pressed and not _was_pressed[1]
	_was_pressed = [climb_pressed, drop_pressed]
	_refresh()
	if _map.character.is_empty():
		return false
	if state == State.FREE:
		_look_for_a_ledge(wish)
	elif not (_grip.exists() and _can_hold(_grip)):
		_let_go()
	elif state == State.CLIMBING:
		_climb(delta)
	elif drops or not _move_to(_hanging_foot(_grip)):
		_let_go()
	elif not (climbs and _begin_climb()):
		_shimmy(wish, delta)
	_last_foot = _foot()
	if state != State.FREE:
		_last_starts = {_grip.ledge: _grip.ledge.start()}
	return state != State.FREE


func _refresh() -> void:
	var is_new := _map.refresh()
	if is_new:
		_measure_body()
	if is_new or draw_ledges == _lines.is_empty():
		for lines: Node in _lines.filter(is_instance_valid):
			lines.queue_free()
		_lines.assign(_map.draw() if draw_ledges else [])


func _measure_body() -> void:
	var box := AABB()
	for holder: CollisionShape3D in _body.find_children("*", "CollisionShape3D", false, false):
		if holder.shape and not holder.disabled:
			var own := holder.transform * holder.shape.get_debug_mesh().get_aabb()
			box = box.merge(own) if box.has_volume() else own
	box = Transform3D().scaled(_body.global_basis.get_scale()) * box
	_radius = maxf(box.size.x, box.size.z) / 2
	_height = maxf(box.size.y, 2 * _radius)
	_foot_offset = Vector3(box.get_center().x, box.position.y, box.get_center().z)
	var capsule := CapsuleShape3D.new()
	capsule.radius = _radius - SKIN
	capsule.height = _height - 2 * SKIN
	_query.shape = capsule


func _enter(new_state: State, news: Signal) -> void:
	state = new_state
	news.emit()
	state_changed.emit(state)


#region Catching and letting go


## It catches a ledge that the hands passed on their way down, or that rose past them.
func _look_for_a_ledge(wish: Vector3) -> void:
	var foot := _foot()
	var moved := foot - _last_foot if _last_foot.is_finite() else Vector3.ZERO
	var starts := {}
	if moved.slide(Vector3.UP).length() > 0.001:
		facing = moved.slide(Vector3.UP).normalized()
	if _body.is_on_floor():
		_released = null
	if _body.is_on_floor() or moved.y > 0 or moved.length() > 4 * _height:
		_last_starts = starts
		return
	var hands := foot + Vector3.UP * _hand_height()
	var aim := wish if wish else facing
	var found: Array[Grip] = []
	for ledge in _map.near(hands, _radius + ARM + _map.character.hang_reach - moved.y):
		var grip := Grip.new(ledge, ledge.nearest(foot))
		var above := grip.point().y - hands.y
		var rise := maxf(0, ledge.start().y - _last_starts.get(ledge, Vector3.INF).y)
		starts[ledge] = ledge.start()
		if above >= 0 and above <= rise - moved.y and (not aim or -aim.dot(ledge.out()) >= AIMED):
			found.append(grip)
	found.sort_custom(func(a: Grip, b: Grip) -> bool: return a.point().distance_to(hands) < b.point().distance_to(hands))
	for grip in found:
		if _is_in_reach(grip) and _can_hold(grip) and _move_to(_hanging_foot(grip)):
			_grip = grip
			_way = 0
			facing = -grip.out()
			_enter(State.HANGING, caught)
			break
	_last_starts = starts


## The physics engine may have a moving owner a tick behind its node, so that owner is no obstacle.
func _can_hold(grip: Grip) -> bool:
	var held := grip if state == State.FREE else _grip
	var moved := held.ledge.start().distance_to(_last_starts.get(held.ledge, held.ledge.start()))
	var bodies := _map.bodies_at(grip.ledge, grip.at, moved)
	var passed: Array[RID] = [_body.get_rid()]
	_query.exclude = passed + bodies if moved else passed
	return not bodies.is_empty()


func _is_in_reach(grip: Grip) -> bool:
	var offset := (_foot() - grip.point()).slide(Vector3.UP)
	if offset.dot(grip.out()) <= 0 or offset.length() > _radius + ARM + grip.ledge.clearance(grip.at):
		return false
	if _released == null or not _released.exists() or _released.out().dot(grip.out()) <= 0:
		return true
	return (grip.point() - _released.point()).slide(_along(_released)).length() > LINK


func _let_go() -> void:
	_released = _grip
	_enter(State.FREE, let_go)


#endregion
#region Shimmying


func _shimmy(wish: Vector3, delta: float) -> void:
	if not (_way and wish.dot(_wish) > SAME_WISH):
		var along := wish.dot(_along(_grip))
		_way = int(signf(along)) if absf(along) >= ALONG else 0
	_wish = wish
	var speed: float = shimmy_speed if shimmy_speed else _map.character.shimmy_speed
	var goal := _advance(_grip, speed * delta) if _way else _grip
	var moves := goal.point().distance_to(_grip.point()) + goal.out().distance_to(_grip.out()) > 0.0001
	moves = moves and _can_hold(goal) and _move_to(_hanging_foot(goal))
	_grip = goal if moves else _grip
	facing = -_grip.out()
	if moves and state == State.HANGING:
		_enter(State.SHIMMYING, shimmy_started)
	elif not moves and state == State.SHIMMYING:
		_enter(State.HANGING, shimmy_stopped)


## The grip that is this far along the chain, or at its end.
func _advance(grip: Grip, distance: float) -> Grip:
	for step in 16:
		if grip.next:
			var gap := grip.ledge.point(grip.at).distance_to(grip.next.point(grip.next_at))
			var size := maxf(absf(grip.turn()) * (_radius + LedgeMap.HANG_GAP), gap)
			var rest := size * (1 - grip.share if _way > 0 else grip.share)
			if distance < rest:
				return Grip.new(grip.ledge, grip.at, grip.next, grip.next_at, grip.share + _way * distance / size)
			distance -= rest
			grip = Grip.new(grip.next, grip.next_at) if _way > 0 else Grip.new(grip.ledge, grip.at)
			continue
		var corner := _corner_after(grip.ledge)
		var last := grip.ledge.length() if _way > 0 else 0.0
		if corner:
			last = corner.at if _way > 0 else corner.next_at
		var left := maxf(0, _way * (last - grip.at))
		if corner == null or distance <= left:
			return Grip.new(grip.ledge, grip.at + _way * minf(distance, left))
		distance -= left
		grip = corner
	return grip


## The corner at the end of a ledge that the shimmy is heading for. An inner one comes first.
func _corner_after(ledge: Ledge) -> Grip:
	var tip := ledge.end() if _way > 0 else ledge.start()
	var best: Grip = null
	var least := INF
	# The search starts inside the capsule, since Jolt does not find a mesh from behind its faces.
	var neck := _foot() + Vector3.UP * (_height - _radius)
	for other in _map.near(neck, neck.distance_to(_grip.point()) + 2 * _radius + HAND_OVER):
		if other == ledge:
			continue
		var first := ledge if _way > 0 else other
		var second := other if _way > 0 else ledge
		var corner := Grip.new(first, first.length(), second, 0.0, 0.0 if _way > 0 else 1.0)
		var cost := first.end().distance_to(second.start())
		if _cut_inner_corner(corner):
			cost = -1 - ledge.point(corner.at if _way > 0 else corner.next_at).distance_to(tip)
		if cost <= LINK and cost < least:
			best = corner
			least = cost
	return best


## Moves a corner to where the lines along which the capsule hangs from its two ledges cross, if they do.
func _cut_inner_corner(corner: Grip) -> bool:
	var first := corner.ledge
	var second := corner.next
	if corner.turn() > -0.01 or corner.turn() < -3.0 or (second.end() - first.start()).dot(first.out()) < 0.001:
		return false
	var offset := _hanging_foot(Grip.new(second, 0)) - _hanging_foot(Grip.new(first, 0))
	var closing := first.start().direction_to(first.end()).dot(second.out())
	var leave := Grip.new(first, clampf(offset.dot(second.out()) / closing, 0, first.length()) if closing else 0.0)
	var enter := Grip.new(second, second.nearest(_hanging_foot(leave)))
	if maxf(first.length() - leave.at, enter.at) > 3 * _radius + HAND_OVER:
		return false
	if _hanging_foot(leave).distance_to(_hanging_foot(enter)) > HAND_OVER:
		return false
	corner.at = leave.at
	corner.next_at = enter.at
	return true


static func _along(grip: Grip) -> Vector3:
	return Vector3.UP.cross(grip.out())


#endregion
#region Climbing


## It rises beside the ledge, crosses it, and comes down. Returns false if there is no room.
func _begin_climb() -> bool:
	var landing := _grip.ledge.landing(_grip.at)
	var start := _foot()
	var end := _grip.point() - _grip.out() * landing.x * _radius + Vector3.UP * landing.y
	for lift in LIFTS if landing.is_finite() else []:
		for clearance: float in [0.0, _map.character.hang_reach / 3, _map.character.hang_reach]:
			var top: float = maxf(end.y, _grip.point().y + lift * _radius)
			var clear := start + _grip.out() * clearance
			var path: Array[Vector3] = [start, clear, Vector3(clear.x, top, clear.z), Vector3(end.x, top, end.z), end]
			if range(4).all(func(leg: int) -> bool: return _is_clear(path[leg], path[leg + 1])):
				_path.assign(path.map(_grip.ledge.carrier.to_local))
				_climbed = 0.0
				_enter(State.CLIMBING, climb_started)
				return true
	return false


func _climb(delta: float) -> void:
	_climbed += delta / (climb_time if climb_time else _map.character.climb_time)
	var left := 0.0
	for leg in _path.size() - 1:
		left += _path[leg].distance_to(_path[leg + 1]) * _climbed
	var place := _path[0]
	for corner in _path:
		var step := minf(left, place.distance_to(corner))
		place = place.move_toward(corner, step)
		left -= step
	if not _move_to(_grip.ledge.carrier.to_global(place)):
		_let_go()
	elif _climbed > 0.999:
		_body.apply_floor_snap()
		_enter(State.FREE, climbed)


#endregion
#region The capsule


func _foot() -> Vector3:
	return _body.global_position + _body.global_basis.orthonormalized() * _foot_offset


func _hand_height() -> float:
	return hand_height if hand_height else _height + _map.character.hand_height - _map.character.height


## It swings round an outer corner, as wide as it must, and turns on the spot in an inner one.
func _hanging_foot(grip: Grip) -> Vector3:
	if grip.turn() < 0:
		return _hanging_foot(Grip.new(grip.ledge, grip.at)).lerp(_hanging_foot(Grip.new(grip.next, grip.next_at)), grip.share)
	var clearance := grip.ledge.clearance(grip.at)
	if grip.next:
		clearance = lerpf(clearance, grip.next.clearance(grip.next_at), grip.share)
	var foot := grip.point() + grip.out() * (_radius + LedgeMap.HANG_GAP + clearance) + Vector3.DOWN * _hand_height()
	while grip.next and clearance < _map.character.hang_reach and not _fits(foot):
		clearance += 0.01
		foot += grip.out() * 0.01
	return foot


## Moves the body, but only if the capsule fits there and nothing lies between.
func _move_to(foot: Vector3) -> bool:
	var middle := Vector3.UP * _height / 2
	var ray := PhysicsRayQueryParameters3D.create(_foot() + middle, foot + middle, _body.collision_mask, _query.exclude)
	if not _fits(foot) or (not foot.is_equal_approx(_foot()) and _space().intersect_ray(ray)):
		return false
	_body.global_position += foot - _foot()
	_body.velocity = Vector3.ZERO
	return true


func _fits(foot: Vector3) -> bool:
	_query.transform.origin = foot + Vector3.UP * _height / 2
	_query.collision_mask = _body.collision_mask
	return _space().intersect_shape(_query, 1).is_empty()


func _is_clear(from: Vector3, to: Vector3) -> bool:
	var steps := ceili(from.distance_to(to) / (_radius / 4))
	return range(steps).all(func(step: int) -> bool: return _fits(from.lerp(to, (step + 1.0) / steps)))


func _space() -> PhysicsDirectSpaceState3D:
	return _body.get_world_3d().direct_space_state


#endregion
