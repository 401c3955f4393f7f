## Steers the player along a path or through a leap, by input alone, and reports what happened.
extends RefCounted

const Stage := preload("stage.gd")
const Hands := preload("hands.gd")
const Things := preload("things.gd")
const Lookout := preload("lookout.gd")
const LOOK_AHEAD := 0.6  # metres along a path
const ARRIVED := 0.15  # metres
const STILL := 0.25  # m/s
const STALL := 0.3  # seconds without progress, after which a walker hops
const HOPS := [1, 4]  # the numbers of the stalls in a row in which it hops
const SIDESTEPS := [6, 9]  # and those in which it backs off to one side and then the other
const SIDESTEP_TURN := 2.0  # radians
const LONGEST_SETTLE := 1.5  # seconds
const LONGEST_RUN_UP := 4.0  # seconds
const LONGEST_FLIGHT := 8.0  # seconds
const LONGEST_SLIDE := 1.5  # seconds for which a boost is followed along the ground
const TELEPORT := 2.5  # metres in one tick, which no player moves by itself
const EDGE_TICKS := 2.5  # ticks ahead at which a runner feels for the edge
const SET_OFF := 0.5  # metres that a lift goes before it counts as carrying the player
const UNMOVED := 0.02  # metres within which a lift has not answered its button
const LONGEST_RIDE := 30.0  # seconds on a ladder or a lift
const DUCK_AHEAD := 0.5  # metres beyond its own width at which the player looks for a low roof
const SPRING_TICKS := 2  # after a landing, in which a spring may still go off
const MOST_BOUNCES := 3  # on one spring in one flight
const CUE_LOOK_AHEAD := 0.3  # seconds over which a difference in a platform's velocity counts as a miss
const MOST_STALLS := 12  # in a row, after which a walk is stuck
const RISING := 3.0  # m/s upward, above which a player that touches the ground has been thrown off it again
const LONGEST_LEAD := 0.5  # seconds
const ON_CUE := 0.25  # metres by which a platform may be off its cue
const PATIENCE := 40.0  # seconds for which a moving platform is waited for
const PARKED := 5.0  # seconds for which a platform stands still before it is taken to be waiting for the player

var _stage: Stage
var _hands: Hands
var _things: Things
var _lookout: Lookout
var _rate := 60
var _lowest := -INF  # the height below which the player has fallen out of the level
var _foot := Vector3.ZERO
var _velocity := Vector3.ZERO
var _trail := []
var _events := []
var _fate := ""
var _was_teleported := false
var _aids_met := {}  # how often each was touched, since the present flight or run-up began
var _may_duck := true  # It is not about to jump, so a low roof ahead is one to go under.
var _hesitation_ticks := 0  # of the present flight
var _is_carried := false  # A lift has set off with the player, who presses nothing until it stops.
var _is_roof_low := false
var _ground := {}  # what the latest probe met


func _init(stage: Stage, hands: Hands, things: Things, lookout: Lookout) -> void:
	_stage = stage
	_hands = hands
	_things = things
	_lookout = lookout


## Walks through some points, hops where it is stopped, and comes to rest at the last one if it is asked to.
func walk(request: Dictionary) -> Dictionary:
	_begin(request)
	var path: Array = request.path
	var next := 0
	var nearest := INF
	var stalled := 0
	while not _fate:
		var passed := _nearest_point(path, next)
		var is_last := passed == path.size() - 1
		var point := _things.locate(path[passed])
		var distance := _flat(point - _foot).length()
		if is_last and distance < 0.4:
			break
		var has_progressed := passed > next or distance < nearest - 0.02
		stalled = 0 if has_progressed else stalled + 1
		nearest = distance if has_progressed else nearest
		next = passed
		if _lookout.is_opening_door():
			await _stand_back(point)
			continue
		if stalled > MOST_STALLS * STALL * _rate or point.y > _foot.y + 3:
			_fate = "stuck"
			break
		var setback := int(stalled / (STALL * _rate))
		var hops: bool = request.hop and setback in HOPS
		var wish := _arrive(point, request.brake)
		if not is_last:
			wish = _pursue(path, next + 1, request.brake if stalled < STALL * _rate else 0.0)
		if request.most_speed and _flat(_velocity).length() > 0.8 * request.most_speed:
			wish = (wish * request.most_speed - _flat(_velocity)).normalized()
		if setback in SIDESTEPS:
			wish = wish.rotated(Vector3.UP, SIDESTEP_TURN if setback == SIDESTEPS[0] else -SIDESTEP_TURN)
		await _tick(wish, [request.hop] if hops else [])
	if _fate == "stuck":
		_fate = ""
		await _come_down()
		_fate = _fate if _fate else "stuck"
	elif request.settles:
		await _settle(path[-1], request.brake)
	return await _finish()


## Waits for a platform if need be, runs up, and plays each flight in turn.
func leap(request: Dictionary) -> Dictionary:
	_begin(request)
	var platforms := _platforms_of(request)
	if request.cue:
		await _wait_for_cue(request)
	elif request.wait > 0:
		await _wait_for_platform(request)
	var cue := await _phases_of(platforms)
	var flights: Array = request.flights
	_may_duck = flights[0].presses.is_empty()
	await _run_up(request, flights[0])
	var takeoff_tick := _trail.size()
	var last_flight_tick := takeoff_tick
	var ridden_lift := -1
	for flight: Dictionary in flights:
		if ridden_lift >= 0 and not _fate:
			# Whatever the lift has brought the player into is met now, from rest.
			_lookout.reset(-1 if flight.presses_again else ridden_lift)
		ridden_lift = int(flight.aid) if flight.until == "rest" else -1
		last_flight_tick = _trail.size()
		_hesitation_ticks = int(flight.hesitation * _rate)
		match flight.until:
			"top":
				await _climb(flight)
			"rest":
				await _ride(flight)
			_:
				await _fly(flight)
		if flight.until == "aid" and not _has_met_aid(flight):
			break
		_aids_met = {}
	var landing_tick := _trail.size()
	_hesitation_ticks = 0
	_may_duck = true
	if not _fate:
		await _land(flights[-1].aims[-1], request.brake)
	var answer := await _finish()
	answer.cue = cue
	answer.takeoff_tick = takeoff_tick
	answer.last_flight_tick = last_flight_tick
	answer.landing_tick = landing_tick
	return answer


## Gives no input for some ticks, or until the level ends.
func idle(request: Dictionary) -> Dictionary:
	_begin(request)
	for tick in int(request.ticks):
		if _stage.ending():
			break
		await _tick(Vector3.ZERO, [])
	var answer := await _finish()
	answer.texts = _things.shown_texts().values()
	return answer


func _begin(request: Dictionary) -> void:
	_rate = Engine.physics_ticks_per_second
	_lowest = request.lowest
	_trail = []
	_events = []
	_was_teleported = false
	_aids_met = {}
	_may_duck = true
	_hands.take_log()
	_fate = "ended" if _stage.ending() else ""
	if not _fate:
		if _foot.distance_to(_stage.foot()) > 0.001:
			_velocity = Vector3.ZERO
		_foot = _stage.foot()


func _finish() -> Dictionary:
	var can_go_on := _fate in ["", "stuck"]
	if can_go_on:
		await _tick(Vector3.ZERO, [], _foot)
		can_go_on = _fate in ["", "stuck"]
	var carrier := -1
	if _ground and can_go_on:
		carrier = _things.colliders.find(_ground.collider)
	return {
		"fate": _fate,
		"ending": await _stage.settled_ending(),
		"foot": Stage.row(_foot),
		"is_grounded": can_go_on and _stage.is_grounded(),
		"carrier": carrier,
		"local": Stage.row(_things.colliders[carrier].to_local(_foot) if carrier >= 0 else _foot),
		"trail": _trail,
		"events": _events,
		"inputs": _hands.take_log(),
	}


## Plays one tick. With a point to probe, it also looks for ground under that point.
func _tick(wish: Vector3, buttons: Array, probe: Variant = null) -> void:
	var must_duck: bool = _hands.duck and _is_roof_low and _stage.is_alive() and _stage.is_grounded()
	var facing := wish if _hands.is_facing(wish) else Vector3.ZERO
	var buttons_of_things := [] if _is_carried else _lookout.buttons_due(facing, _hesitation_ticks)
	_hands.steer(wish, ([_hands.duck] if must_duck else buttons) + buttons_of_things)
	if probe != null or _hands.duck:
		await _stage.tree.physics_frame
		if probe != null:
			_ground = _stage.ground_under(probe) if _stage.is_alive() else {}
		_is_roof_low = _hands.duck and _stage.is_alive() and _sees_low_roof(wish)
	await _stage.step()
	var seen := _events.size()
	_lookout.look(_events, _trail.size())
	if _stage.ending():
		_fate = "ended"
		_trail.append(Stage.row(_foot))
		return
	var foot := _stage.foot()
	_was_teleported = _was_teleported or foot.distance_to(_foot) > TELEPORT
	_velocity = (foot - _foot).limit_length(TELEPORT) * _rate
	_foot = foot
	_trail.append(Stage.row(foot))
	for number in range(seen, _events.size()):
		var use: String = _events[number].use if _events[number].kind == "touch" else ""
		if use == "aid":
			_aids_met[_events[number].index] = _aids_met.get(_events[number].index, 0) + 1
		elif use == "death" and not _fate:
			_fate = "died"
		elif use == "finish" and not _fate:
			_fate = "finished"
	if foot.y < _lowest and not _fate:
		_fate = "fell"


## Returns the push that brings the player to rest on a point. `brake` is its stopping distance over its speed.
func _arrive(point: Vector3, brake: float, drift := Vector3.ZERO) -> Vector3:
	var wish := _flat(point - _foot - (_velocity - drift) * brake)
	if wish.length() < ARRIVED:
		return Vector3.ZERO
	return wish.normalized()


## Returns the seconds by which a moving aim is to be led. It is the time to cover the gap, but never long.
func _lead(point: Vector3) -> float:
	var speed := maxf(_flat(_velocity).length(), 1.0)
	return minf(_flat(point - _foot).length() / speed, LONGEST_LEAD)


## Returns which of the next few points of a path the player is nearest to.
func _nearest_point(path: Array, first: int) -> int:
	var nearest := first
	var least := INF
	for number in range(first, mini(first + 5, path.size())):
		var distance := _flat(_things.locate(path[number]) - _foot).length()
		if distance < least:
			least = distance
			nearest = number
	return nearest


## Returns the push that keeps a player with momentum on a path, by aiming from where its speed will carry it.
func _pursue(path: Array, next: int, brake: float) -> Vector3:
	var coasting := _flat(_velocity) * brake
	var ahead := next
	var reach := LOOK_AHEAD + coasting.length()
	while ahead < path.size() - 1 and _flat(_things.locate(path[ahead]) - _foot).length() < reach:
		ahead += 1
	return _flat(_things.locate(path[ahead]) - _foot - coasting).normalized()


## Gets out of the swing of a door that is opening, and waits for it.
func _stand_back(point: Vector3) -> void:
	var back := _flat(_foot - point).normalized() * Hands.STRONGEST_PUSH_WITHOUT_TURNING  # The player goes on facing the door.
	var start := _foot
	while not _fate and _lookout.is_opening_door():
		await _tick(back if _foot.distance_to(start) < 0.3 and _lookout.buttons_due(Vector3.ZERO).is_empty() else Vector3.ZERO, [])


func _settle(anchor: Dictionary, brake: float) -> void:
	var point := _things.locate(anchor)
	for tick in int(LONGEST_SETTLE * _rate):
		if _fate:
			return
		var drift := (_things.locate(anchor) - point) * _rate
		point = _things.locate(anchor)
		var is_still := _flat(_velocity - drift).length() < STILL
		if is_still and tick > 0 and _stage.is_grounded() and _flat(point - _foot).length() < 3 * ARRIVED:
			return
		await _tick(_arrive(point, brake, drift), [])


## Stands until the takeoff and the aim have just come within a distance of each other, or have long stood so.
func _wait_for_platform(request: Dictionary) -> void:
	var aim: Dictionary = request.flights[0].aims[0]
	var has_been_apart := false
	var still_ticks := 0
	var previous := INF
	for tick in int(PATIENCE * _rate):
		var distance := _things.locate(request.takeoff).distance_to(_things.locate(aim))
		still_ticks = still_ticks + 1 if absf(distance - previous) < 0.001 else 0
		previous = distance
		if _fate or still_ticks > PARKED * _rate or (has_been_apart and distance <= request.wait):
			return
		has_been_apart = has_been_apart or distance > request.wait
		await _tick(Vector3.ZERO, [])
	_fate = "stuck"


## Returns the moving platforms that a leap starts on or aims at.
func _platforms_of(request: Dictionary) -> Array:
	var anchors := [request.takeoff]
	for flight: Dictionary in request.flights:
		anchors.append_array(flight.aims)
	var platforms := {}
	for anchor: Dictionary in anchors:
		if request.movers.has(anchor.carrier) and _things.is_present(int(anchor.carrier)):
			platforms[int(anchor.carrier)] = true
	return platforms.keys()


## Stands for a tick, and returns the index, the position and the velocity of each of some platforms.
func _phases_of(platforms: Array) -> Array:
	if platforms.is_empty() or _fate:
		return []
	var before := platforms.map(_things.position_of)
	await _tick(Vector3.ZERO, [])
	var phases := []
	for number in platforms.size():
		var position := _things.position_of(platforms[number])
		phases.append([platforms[number], Stage.row(position), Stage.row((position - before[number]) * _rate)])
	return phases


## Stands until each platform is where it was when the leap was found, and is going the same way.
## Platforms whose periods differ may never agree exactly, so the longer it waits, the less it asks.
func _wait_for_cue(request: Dictionary) -> void:
	var platforms: Array = request.cue.map(func(phase: Dictionary) -> int: return int(phase.carrier))
	var patience := int(PATIENCE * _rate)
	var previous_miss := INF
	for tick in patience:
		var phases := await _phases_of(platforms)
		if _fate:
			return
		var miss := 0.0
		for number in phases.size():
			var soon := Stage.vector(phases[number][1]) + Stage.vector(phases[number][2]) * 2 / _rate
			miss = maxf(miss, soon.distance_to(Stage.vector(request.cue[number].position)))
			miss = maxf(miss, CUE_LOOK_AHEAD * Stage.vector(phases[number][2]).distance_to(Stage.vector(request.cue[number].velocity)))
		var is_best := miss >= previous_miss or miss < ON_CUE / 4
		if is_best and miss < ON_CUE * (1 + 3.0 * tick / patience):
			return
		previous_miss = miss
	_fate = "stuck"


## Runs until the player is past the takeoff by the overshoot, or at the edge, or stopped.
func _run_up(request: Dictionary, flight: Dictionary) -> void:
	var direction := _flat(_things.locate(request.takeoff) - _foot)
	if direction.length() < 0.5:
		direction = _flat(_things.locate(flight.aims[0]) - _foot)
	direction = direction.normalized()
	var stalled := 0
	_ground = {"collider": null}
	for tick in int(LONGEST_RUN_UP * _rate):
		var takeoff := _things.locate(request.takeoff)
		var past := (_foot - takeoff).dot(direction)
		var is_at_edge := _ground.is_empty() or (tick > 2 and not _stage.is_grounded() and past > -0.5)
		stalled = stalled + 1 if _flat(_velocity).length() < STILL else 0
		if _fate or past >= request.overshoot or is_at_edge or stalled > STALL * _rate or _has_met_aid(flight):
			return
		var wish := _flat(takeoff + direction * (request.overshoot + 1.5) - _foot).normalized()
		await _tick(wish, flight.held, _foot + _flat(_velocity) * EDGE_TICKS / _rate)


## Presses by the clock, and steers at each aim in turn, until the player lands.
func _fly(flight: Dictionary) -> void:
	var aims: Array = flight.aims
	var next := 0
	var has_flown := false
	var landed_ticks := 0
	var still_ticks := 0
	var last_press := 0.0
	for press: Dictionary in flight.presses:
		last_press = maxf(last_press, press.start)
	var first_press: float = flight.presses[0].start if flight.presses else 0.0
	var point := _things.locate(aims[0])
	for tick in int(LONGEST_FLIGHT * _rate):
		if _fate or _has_met_aid(flight):
			return
		var seconds := float(tick) / _rate
		var drift := (_things.locate(aims[next]) - point).limit_length(0.3) * _rate
		point = _things.locate(aims[next])
		var is_missed := _velocity.y < 0 and seconds > last_press and _stage.player_box().end.y < point.y - 1
		if next < aims.size() - 1 and (is_missed or _has_touched(aims[next])):
			next += 1
			point = _things.locate(aims[next])
		var buttons: Array = flight.held.duplicate()
		for press: Dictionary in flight.presses:
			if seconds >= press.start and seconds < press.start + press.seconds:
				buttons.append(press.action)
		var wish := Vector3.ZERO
		if seconds >= flight.coast and not _was_teleported:
			wish = _arrive(point + drift * _lead(point), flight.brake, drift)
		await _tick(wish, buttons)
		if _fate:
			return
		if _aids_met.values().any(func(touches: int) -> bool: return touches > MOST_BOUNCES):
			_fate = "stuck"
			return
		var is_grounded := _stage.is_grounded()
		has_flown = has_flown or (not is_grounded and seconds > first_press)
		still_ticks = still_ticks + 1 if _velocity.length() < STILL and seconds > last_press else 0
		var is_sliding: bool = flight.rides_boost and seconds < LONGEST_SLIDE and flight.presses.is_empty()
		var has_landed := has_flown and is_grounded and _velocity.y < RISING
		if has_landed and not is_sliding:
			landed_ticks += 1
		else:
			landed_ticks = 0
		var has_walked_there := not has_flown and next == aims.size() - 1 and _flat(point - _foot).length() < 3 * ARRIVED
		if has_walked_there and seconds > last_press + STALL:
			return
		if landed_ticks > SPRING_TICKS or still_ticks > STALL * _rate:
			return


## Pushes at the aim for as long as that takes the player higher.
func _climb(flight: Dictionary) -> void:
	var top := _things.locate(flight.aims[0])
	var highest := -INF
	var stalled := 0
	for tick in int(LONGEST_RIDE * _rate):
		if _fate or stalled > STALL * _rate or _foot.y >= top.y:
			return
		var pushes: bool = float(tick) / _rate >= flight.coast
		await _tick(_flat(top - _foot).normalized() if pushes else Vector3.ZERO, flight.held)
		stalled = 0 if _foot.y > highest + 0.001 else stalled + 1
		highest = maxf(highest, _foot.y)


## Keeps to the middle of a lift until that has set off, and has then stopped or turned back. One that never goes is stuck.
func _ride(flight: Dictionary) -> void:
	var first := _things.locate(flight.aims[0])
	var point := first
	var farthest := 0.0
	var stalled := 0
	for tick in int(LONGEST_RIDE * _rate):
		_is_carried = farthest > SET_OFF
		var patience := STALL if _is_carried else PARKED
		if _fate or stalled > patience * _rate:
			break
		var is_end_of_second := tick % _rate == _rate - 1
		if is_end_of_second and farthest < UNMOVED:
			_lookout.reset()  # Its button is pressed again, since the player may not have been standing at first.
		var drift := (_things.locate(flight.aims[0]) - point) * _rate
		point = _things.locate(flight.aims[0])
		stalled = 0 if point.distance_to(first) > farthest + 0.001 else stalled + 1
		farthest = maxf(farthest, point.distance_to(first))
		await _tick(_arrive(point, flight.brake, drift), [])
	if not (_is_carried or _fate):
		_fate = "stuck"
	_is_carried = false


## Steps on to the aim if it is near, and otherwise stops where the player came down.
func _land(aim: Dictionary, brake: float) -> void:
	var offset := _things.locate(aim) - _foot
	var is_near := offset.length() < 3 and absf(offset.y) < 0.6
	await _settle(aim if is_near else {"carrier": -1, "point": Stage.row(_foot)}, brake)
	await _come_down()


func _come_down() -> void:
	for tick in int(LONGEST_FLIGHT * _rate / 2):
		if _fate or _stage.is_grounded() or _velocity.length() < STILL:
			return
		await _tick(Vector3.ZERO, [])


## Returns whether the player must duck where it is, or a little further on. Call it in a physics frame.
func _sees_low_roof(wish: Vector3) -> bool:
	var radius := _stage.shape.size.x / 2
	var offsets := [Vector3.ZERO, -wish * radius]
	if _may_duck:
		offsets += [wish * radius, wish * (radius + DUCK_AHEAD)]
	return offsets.any(func(offset: Vector3) -> bool: return _stage.has_low_roof(_foot + offset))


func _has_met_aid(flight: Dictionary) -> bool:
	return flight.until == "aid" and _aids_met.has(int(flight.aid))


func _has_touched(anchor: Dictionary) -> bool:
	return _events.any(func(event: Dictionary) -> bool: return event.index == int(anchor.carrier))


static func _flat(vector: Vector3) -> Vector3:
	return Vector3(vector.x, 0, vector.z)
