## A marker or a volume of a level that Ledgelab wrote. It acts while the level's player is in it.
extends Area3D

## Your player can use these for water and for tagged volumes.
signal player_entered
signal player_exited

@export var is_collectable := false
@export var finishes := false
@export var kill := false
@export var checkpoint := false
@export var teleports := false
@export var destination := Vector3.ZERO
## Whether a teleport also turns the stand-in, to the heading below.
@export var turns_player := false
## The rotation about Y, in degrees, with which the player arrives.
@export var heading := 0.0
## The velocity that the player is given.
@export var launch := Vector3.ZERO
## It calls the player's refill(), if there is one.
@export var refill := false
@export var water := false
@export var tag := ""

@export_group("Logic")
## It is there only while this holds.
@export var exists := {}
## It acts whenever it comes to exist, and is never touched.
@export var relay := false
@export var sets := []
@export var clears := []
@export var gives := {}
@export var takes := {}
@export var delay := 0.0
## The seconds for which its flags stay on.
@export var lasts := INF

var _is_overlapped := false
var _was_acting := false
var _is_collected := false
var _has_counted := false
var _waits: Array[float] = []  # the seconds until each delayed change of the flags

@onready var _level: Node3D = owner


func _ready() -> void:
	body_entered.connect(_note_overlap.bind(true))
	body_exited.connect(_note_overlap.bind(false))


func _physics_process(delta: float) -> void:
	var is_there: bool = not _is_collected and _level.holds(exists)
	visible = is_there
	var is_acting := is_there and (relay or _is_overlapped)
	var is_new := is_acting and not _was_acting
	if is_new:
		player_entered.emit()
	elif _was_acting and not is_acting:
		player_exited.emit()
	_was_acting = is_acting
	if is_new or (is_acting and not relay and _waits.is_empty()):
		_waits.append(delay)
	_count_down(delta)
	if is_acting and not relay:
		_act_on_player(is_new)
	if _is_collected and _waits.is_empty():
		queue_free()


func _note_overlap(body: Node3D, is_inside: bool) -> void:
	if body == _level.player:
		_is_overlapped = is_inside


func _act_on_player(is_new: bool) -> void:
	if checkpoint and is_new:
		_level.set_checkpoint(_ground_below())
	if kill and is_new:
		_level.kill()
	if teleports and is_new:
		_level.teleport(_level.to_global(destination))
		if turns_player:
			_level.turn_player(deg_to_rad(heading))
	if launch:
		_level.set_player_velocity(launch)
	if refill and _level.player.has_method("refill"):
		_level.player.refill()
	if finishes:
		_level.finish()
	# A timed key stays, so that it can be used again.
	if is_collectable and lasts == INF and (_has_counted or takes.is_empty()):
		_is_collected = true


func _count_down(delta: float) -> void:
	while _waits and _waits[0] <= 0:
		_waits.pop_front()
		_change_flags()
	for index in _waits.size():
		_waits[index] -= delta


func _change_flags() -> void:
	if _has_counted and not takes.is_empty():
		return  # One that has a price acts only once.
	for count: String in takes:
		if _level.counts.get(count, 0) < takes[count]:
			return
	if not _has_counted:
		_has_counted = true
		for count: String in takes:
			_level.add_to_count(count, -takes[count])
		for count: String in gives:
			_level.add_to_count(count, gives[count])
	for flag: String in clears:
		_level.flags.erase(flag)
	for flag: String in sets:
		_level.flags[flag] = maxf(lasts, _level.flags.get(flag, 0.0))


func _ground_below() -> Vector3:
	var ray := PhysicsRayQueryParameters3D.create(global_position, global_position + Vector3.DOWN * 100)
	ray.exclude = [_level.player.get_rid()]
	return get_world_3d().direct_space_state.intersect_ray(ray).get("position", global_position)
