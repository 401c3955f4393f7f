## A body of a level that Ledgelab wrote, which moves, or comes and goes.
extends AnimatableBody3D

const NEAR := 2.0  # metres from the player within which a door opens
const UNDERFOOT := 0.05  # metres

## It is there only while this holds.
@export var exists := {}

@export_group("Motion")
## Offsets from where it was built.
@export var path := PackedVector3Array()
@export var speed := 1.0
@export var loop := false
@export var wait := 0.0
@export var delay := 0.0
## Degrees a second.
@export var spin := 0.0
@export_enum("always", "ridden", "near", "held") var start := "always"
## It does not set off unless this holds.
@export var power := {}
## Until it has power it waits at the far end, where the scene has it.
@export var parked := false
## Bodies with the same word here set off together.
@export var moves_with := ""
## With these, the path is keyframes, and each of its points has a time and a yaw.
@export var times := PackedFloat64Array()
@export var yaws := PackedFloat64Array()
@export var repeat_from := 0.0

@export_group("Crumbling")
## The seconds from the first step on it until it goes, or -1 if it does not.
@export var crumbles_after := -1.0
## The seconds for which it is gone, or -1 if it returns at a death.
@export var returns_after := -1.0
@export var crumbles_with := ""

var _built: Transform3D
var _point_times: Array[float] = [0.0]  # the seconds after setting off at which it passes each point
var _out_time := 0.0
var _back_time := 0.0
var _is_under_way := false
var _clock := 0.0  # seconds into its trip, which are negative during its delay
var _open_time_left := 0.0  # seconds for which a door is still to stay open
var _spin_time := 0.0
var _seconds_since_stepped_on := -1.0  # It is -1 until the first step on it, and again once it has returned.
var _is_there := true

@onready var _level: Node3D = owner


func _ready() -> void:
	process_physics_priority = -1  # It moves before the player does.
	_built = transform
	_is_there = visible
	var previous := Vector3.ZERO
	for point in path:
		_point_times.append(_point_times[-1] + previous.distance_to(point) / speed)
		previous = point
	_out_time = _point_times[-1]
	_back_time = previous.length() / speed if loop else _out_time
	_clock = -delay
	if parked:
		_built.origin -= path[-1]
		_clock = _out_time + wait - delay
	_level.died.connect(_return_after_death)


func _physics_process(delta: float) -> void:
	if path or spin:
		_move(delta)
	if crumbles_after >= 0:
		_crumble(delta)
	var has_crumbled := crumbles_after >= 0 and _seconds_since_stepped_on >= crumbles_after
	var is_there: bool = _level.holds(exists) and not has_crumbled
	if is_there != _is_there:
		_is_there = is_there
		visible = is_there
		for collision: CollisionShape3D in find_children("*", "CollisionShape3D"):
			collision.set_deferred("disabled", not is_there)


func _move(delta: float) -> void:
	var has_power: bool = _level.holds(power)
	match start:
		"always":
			_is_under_way = _is_under_way or has_power
			_run(delta)
		"ridden":
			_run_when_ridden(has_power, delta)
		"near":
			var is_opening := _is_under_way and _open_time_left > 0 and _clock < _out_time
			_open_or_close(is_opening or (has_power and _poll_trigger(moves_with, _is_near)), delta)
		"held":
			_open_or_close(has_power, delta)
	var offset := Vector3.ZERO
	var yaw := spin * _spin_time
	if times:
		var key := _key_at(maxf(_clock, 0.0))
		var next := mini(int(key) + 1, times.size() - 1)
		offset = path[int(key)].lerp(path[next], key - int(key))
		yaw += lerpf(yaws[int(key)], yaws[next], key - int(key))
	elif path:
		offset = _offset_at(maxf(_clock, 0.0))
	transform = Transform3D(_built.basis.rotated(Vector3.UP, deg_to_rad(yaw)), _built.origin + offset)


func _run(delta: float) -> void:
	if _is_under_way:
		_clock += delta
		_spin_time += clampf(_clock, 0.0, delta)


func _run_when_ridden(has_power: bool, delta: float) -> void:
	var comes_home := parked and _clock >= _out_time - delay
	if has_power and not _is_under_way:
		_is_under_way = comes_home or _poll_trigger(moves_with, _is_ridden)
	_run(delta)
	if path and _clock >= _period():
		_is_under_way = false
		_clock = -delay


## Goes out while it is wanted, stays for its wait, and then comes back.
func _open_or_close(is_wanted: bool, delta: float) -> void:
	_open_time_left = maxf(wait, delta) if is_wanted else _open_time_left - delta
	_is_under_way = _open_time_left > 0
	_run(delta)
	if _is_under_way:
		_clock = minf(_clock, _out_time)
	else:
		_clock = _clock - delta if _clock > delta else -delay


func _period() -> float:
	return _out_time + _back_time + 2 * wait


func _offset_at(seconds: float) -> Vector3:
	if seconds > _out_time:
		seconds = fmod(seconds, _period())
	var returning := seconds - _out_time - wait
	if returning >= _back_time:
		return Vector3.ZERO
	if returning > 0 and loop:
		return path[-1].lerp(Vector3.ZERO, returning / _back_time)
	var along := _out_time - returning if returning > 0 else seconds
	if along >= _out_time:
		return path[-1]
	var leg := _point_times.bsearch(along, false) - 1
	var from := path[leg - 1] if leg > 0 else Vector3.ZERO
	return from.lerp(path[leg], inverse_lerp(_point_times[leg], _point_times[leg + 1], along))


## Returns the index of the keyframe before a time, plus the share of the way to the next.
func _key_at(seconds: float) -> float:
	var period := times[-1] - repeat_from
	if seconds >= times[-1]:
		seconds = repeat_from + (fmod(seconds - repeat_from, period) if period > 0 else 0.0)
	var next := times.bsearch(seconds, false)
	if next == 0 or next == times.size():
		return maxi(next - 1, 0)
	return next - 1 + inverse_lerp(times[next - 1], times[next], seconds)


func _crumble(delta: float) -> void:
	if _seconds_since_stepped_on >= 0:
		_seconds_since_stepped_on += delta
	elif _poll_trigger("crumbling " + crumbles_with if crumbles_with else "", _is_ridden):
		_seconds_since_stepped_on = 0.0
	if returns_after >= 0 and _seconds_since_stepped_on >= crumbles_after + returns_after:
		_seconds_since_stepped_on = -1.0


func _return_after_death() -> void:
	if returns_after < 0:
		_seconds_since_stepped_on = -1.0


## Cues the group if the player sets off this body. Returns whether it, or another of its group, was set off.
func _poll_trigger(group: String, test: Callable) -> bool:
	if _is_there and is_instance_valid(_level.player) and test.call():
		_level.cue(group)
		return true
	return _level.is_cued(group)


func _is_ridden() -> bool:
	var test_only := true
	var safe_margin := 0.001
	var recovery_as_collision := true
	var max_collisions := 4
	var hit: KinematicCollision3D = _level.player.move_and_collide(
		Vector3.DOWN * UNDERFOOT, test_only, safe_margin, recovery_as_collision, max_collisions
	)
	if not hit:
		return false
	for index in hit.get_collision_count():
		if hit.get_collider(index) == self and hit.get_normal(index).y > 0.5:
			return true
	return false


## Whether the player is near the doorway, which is where the body was built.
func _is_near() -> bool:
	var doorway: AABB = get_parent().global_transform * _built * $Collision.shape.get_debug_mesh().get_aabb()
	return doorway.grow(NEAR).has_point(_level.player.global_position)
