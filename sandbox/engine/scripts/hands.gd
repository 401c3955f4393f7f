## Gives the game its input, as events, and keeps a log of it.
extends RefCounted

const Stage := preload("stage.gd")
const STRENGTH_STEP := 0.01  # Strengths are rounded to this, so that the log holds them exactly.
const STRONGEST_PUSH_WITHOUT_TURNING := 0.89  # for a first-person player
const FASTEST_TURN := 9.0  # radians a second, at which a first-person player looks round

var duck := ""  # the action that gets the player under a low roof, if it has one
var _stage: Stage
var _held := {}  # the strength of each action that is down
var _relative_to := "world"
var _headings := {}  # the yaw in which each direction's action pushes the player
var _mouse_turn := 0.0  # radians for each pixel, or zero if the player need not face where it goes
var _runs := []


func _init(stage: Stage) -> void:
	_stage = stage


## Sets how the actions and the mouse steer the player.
func steer_by(request: Dictionary) -> Dictionary:
	_relative_to = request.relative_to
	_headings = request.headings
	_mouse_turn = request.mouse_turn
	duck = request.duck
	return {}


## Lets go of every action, before the scene is started again.
func let_go(_request: Dictionary) -> Dictionary:
	hold({})
	return {}


## Gives one tick's input: a push toward a direction of the world, and the buttons that are down.
func steer(wish: Vector3, buttons: Array, mouse := Vector2.ZERO) -> void:
	if _mouse_turn and wish.length() > STRONGEST_PUSH_WITHOUT_TURNING + 0.01:
		var turn := angle_difference(_stage.yaw_of(_relative_to), atan2(-wish.x, -wish.z))
		var most := FASTEST_TURN / Engine.physics_ticks_per_second
		mouse.x = roundf(clampf(turn, -most, most) / _mouse_turn)
	_move_mouse(mouse)
	var strengths := {}
	if wish:
		var yaw := _stage.yaw_of(_relative_to)
		for action: String in _headings:
			var heading := Vector3.FORWARD.rotated(Vector3.UP, yaw + _headings[action])
			var strength := snappedf(minf(wish.dot(heading), 1.0), STRENGTH_STEP)
			if strength > 0:
				strengths[action] = strength
	for action: String in buttons:
		strengths[action] = 1.0
	hold(strengths)
	_log(strengths, mouse)


## Gives one tick's input as the game's own: the strengths of some actions, and the mouse's motion.
func give(strengths: Dictionary, mouse: Vector2) -> void:
	_move_mouse(mouse)
	hold(strengths)
	_log(strengths, mouse)


## Returns the direction of the world in which some actions push the player.
func direction_of(strengths: Dictionary) -> Vector3:
	var direction := Vector3.ZERO
	for action: String in strengths:
		if _headings.has(action):
			direction += Vector3.FORWARD.rotated(Vector3.UP, _stage.yaw_of(_relative_to) + _headings[action]) * strengths[action]
	return direction.limit_length()


## Returns whether the player looks in a direction, or has no need to.
func is_facing(direction: Vector3) -> bool:
	return not _mouse_turn or absf(angle_difference(_stage.yaw_of(_relative_to), atan2(-direction.x, -direction.z))) < 0.2


## Holds these actions at these strengths, and no others.
func hold(strengths: Dictionary) -> void:
	for action: String in _held:
		if not strengths.has(action):
			_send(action, 0.0)
	for action: String in strengths:
		if _held.get(action, 0.0) != strengths[action]:
			_send(action, strengths[action])
	Input.flush_buffered_events()
	_held = strengths


## Returns the input since this was last called, as runs of ticks.
func take_log() -> Array:
	var runs := _runs
	_runs = []
	return runs


func _log(strengths: Dictionary, mouse: Vector2) -> void:
	var pixels := [mouse.x, mouse.y]
	if _runs and _runs[-1].actions == strengths and _runs[-1].mouse == pixels:
		_runs[-1].ticks += 1
	else:
		_runs.append({"ticks": 1, "actions": strengths, "mouse": pixels})


static func _send(action: String, strength: float) -> void:
	var event := InputEventAction.new()
	event.action = action
	event.pressed = strength > 0
	event.strength = strength
	Input.parse_input_event(event)


static func _move_mouse(pixels: Vector2) -> void:
	if not pixels:
		return
	var event := InputEventMouseMotion.new()
	event.relative = pixels
	event.screen_relative = pixels
	Input.parse_input_event(event)
	Input.flush_buffered_events()
