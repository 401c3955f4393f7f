## Plays one of Ledgelab's routes with the input actions alone.
##
## It keeps a place on the route, which moves on by the player's progress on the ground and by the clock in the air.
## So Jump goes down where the route has it, however late the player gets there.
extends RefCounted

const Stage := preload("stage.gd")
const LAG := 0.25  # metres by which the place may be ahead of the player
const ASIDE := 0.7  # metres beside the route, past which the place waits
const LOST := 4.0  # metres
const FALLEN := 1.0  # metres under the route's ground
const STALL := 0.5  # seconds without progress, after which it hops. After four times that, it has failed.
const LINGER := 0.5  # seconds after the end
const PULL := [6.0, 3.5]  # toward the route, in the air and on the ground, per second
const CAUTION := 0.8  # the share of its braking that it counts on
const LATENCY := 2  # ticks from an input to its effect

var _stage: Stage
var _route: Dictionary
var _feet: Array[Vector3]
var _met := {}
var _solids := {}  # the markers' bodies, which have no signal
var _at := 0
var _before := Vector3.ZERO  # the foot a tick ago
var _has_flown := false


func _init(stage: Stage) -> void:
	_stage = stage


## The answer has the markers that the game's own areas and bodies reported, and where on the route it ended.
## A route whose `tick` is not zero goes on from the end of the last one.
func follow(route: Dictionary) -> Dictionary:
	_route = route
	_feet.assign(route.feet.map(Stage.vector))
	_at = clampi(_clock(), 0, _feet.size() - 1) if route.by_clock and not route.tick else 0
	_has_flown = false
	if not route.tick:
		_listen(route.markers)
	var rate := float(Engine.physics_ticks_per_second)
	var path := []
	_before = _before if route.tick else _stage.foot()
	var stalled := -float(route.delay)
	var ending := ""
	while not ending:
		var foot := _stage.foot()
		var was := _at
		path.append(Stage.row(foot))
		if stalled >= 0:
			_advance(foot)
		stalled = 0.0 if _at > was else stalled + 1 / rate
		var is_last := _at == _feet.size() - 1
		var hops: bool = fmod(stalled, 2 * STALL) > STALL and _route.standing[_at] and not is_last
		_stage.hold([route.jump] if hops or _route.jumping[_at] else [])
		_stage.steer(_wish(foot, (foot - _before) * rate) if stalled >= 0 else Vector3.ZERO)
		_before = foot
		await _stage.step()
		if _stage.is_alive():
			_note_collisions()
		if not _stage.is_alive():
			ending = "died"
		elif is_last and _met.has(route.goal):
			ending = "met"
		elif _has_strayed():
			ending = "strayed"
		elif stalled > (LINGER if is_last else 4 * STALL):
			ending = "missed" if is_last else "stuck"
	return {"ending": ending, "at": _at, "met": _met.keys(), "path": path}


func _clock() -> int:
	return _stage.frame - int(_route.tick)


func _listen(markers: Array) -> void:
	_met = {}
	_solids = {}
	for path: String in markers:
		var marker := _stage.scene.get_node_or_null(path)
		for part: Node in [marker] + marker.find_children("*", "CollisionObject3D", true, false) if marker else []:
			if part is Area3D:
				part.body_entered.connect(_on_entered.bind(path))
				part.area_entered.connect(_on_entered.bind(path))
			if part is CollisionObject3D:
				_solids[part] = path
	for sensor: Area3D in _stage.player.find_children("*", "Area3D", true, false):
		for entered: Signal in [sensor.area_entered, sensor.body_entered]:
			entered.connect(func(other: Node) -> void: _met.merge({_solids[other]: true} if _solids.has(other) else {}))


func _on_entered(other: Node, path: String) -> void:
	if other == _stage.player or (is_instance_valid(_stage.player) and _stage.player.is_ancestor_of(other)):
		_met[path] = true


func _note_collisions() -> void:
	var player := _stage.player as CharacterBody3D
	for index in player.get_slide_collision_count() if player else 0:
		var other := player.get_slide_collision(index).get_collider()
		if _solids.has(other):
			_met[_solids[other]] = true


func _has_strayed() -> bool:
	var offset := _stage.foot() - _feet[_at]
	var is_teleported := _at + 1 < _feet.size() and _stage.foot().distance_to(_feet[_at + 1]) < LOST
	return (offset.length() > LOST and not is_teleported) or (_route.standing[_at] and offset.y < -FALLEN)


func _advance(foot: Vector3) -> void:
	var last := _feet.size() - 1
	var stands := _stage.is_grounded()
	if not _route.standing[_at] and _at < last:
		var is_leaving: bool = _route.jumping[_at] and not _has_flown
		if not stands or is_leaving:
			_has_flown = _has_flown or not stands
			_at += 1
			return
		while _has_flown and _at < last and not _route.standing[_at] and _feet[_at + 1].y <= _feet[_at].y:
			_at += 1  # It has landed early.
	_has_flown = _has_flown and not (stands and _route.standing[_at])
	for count in 4:
		if _at == last or not _may_pass(foot, count == 0, stands):
			break
		_at += 1
		if _route.jumping[_at] != _route.jumping[_at - 1]:
			break


func _may_pass(foot: Vector3, is_first: bool, stands: bool) -> bool:
	var ahead := _flat(_feet[_at + 1] - _feet[_at])
	var lag := _flat(_feet[_at] - foot)
	if _route.by_clock and _at >= _clock():
		return false
	if _feet[_at + 1].distance_to(_feet[_at]) > LOST:
		return foot.distance_to(_feet[_at + 1]) < LOST
	var presses: bool = _route.jumping[_at + 1] and not _route.jumping[_at]
	if presses and _route.standing[_at + 1] and not stands and lag.dot(ahead.normalized()) > -LAG:
		return false
	if _route.by_clock and _route.moves[_at] == [0.0, 0.0]:
		return true
	if ahead.length() < 0.002:
		return lag.length() < LAG and (is_first or lag.length() < LAG / 2)
	var behind := lag.dot(ahead.normalized())
	return behind <= (LAG if is_first and not presses else 0.0) and lag.slide(ahead.normalized()).length() < ASIDE


## The route's own input, corrected toward its place and its velocity.
func _wish(foot: Vector3, velocity: Vector3) -> Vector3:
	var stands := int(_stage.is_grounded())
	var next := mini(_at + 1, _feet.size() - 1)
	var step := _flat(_feet[next] - _feet[_at])
	var planned := step * Engine.physics_ticks_per_second if step.length() < LOST else Vector3.ZERO
	var pull := _pull(_flat(_feet[_at] - foot), planned, stands)
	var error := planned - _flat(velocity)
	var top: float = _route.run_speed
	var damping: float = _route.damping[stands]
	if _stage.steering.analog:
		return Vector3(_route.moves[_at][0], 0, _route.moves[_at][1]) + (pull + error * damping) / top
	# The stick is all or nothing, so it is let go whenever the player is fast enough.
	var wanted := (planned + pull).limit_length(top)
	error = wanted - _flat(velocity)
	var is_flat_out := wanted.length() > 0.97 * top
	if _route.coasts and not stands:
		return error.normalized() if error.length() > 0.1 else wanted.normalized() * float(is_flat_out)
	if not is_flat_out and (error.dot(wanted) < 0 or wanted.length() < 0.3):
		return Vector3.ZERO
	return (wanted + error * damping).normalized()


## It catches up no faster than it could brake from, since the route may be about to stop at a brink.
func _pull(lag: Vector3, planned: Vector3, stands: int) -> Vector3:
	var pull: Vector3 = lag * PULL[1 - stands]
	var ahead := planned.normalized()
	var speed := planned.length()
	var room := lag.dot(ahead) - LATENCY * speed / Engine.physics_ticks_per_second
	var most := sqrt(speed * speed + 2 * CAUTION * _route.braking[stands] * maxf(room, 0)) - speed
	return pull - ahead * maxf(pull.dot(ahead) - most, 0)


static func _flat(vector: Vector3) -> Vector3:
	return Vector3(vector.x, 0, vector.z)
