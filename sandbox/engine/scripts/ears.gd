## Listens to a person at the game's window. What they press is turned into actions here, and given to the game
## through Hands, just as it will be when it is played again.
extends Node

const STRENGTH_STEP := 0.01

var is_giving := false  # The events that arrive now are Ledgelab's own.
var _bindings := {}  # the events of each action, which the game's input map no longer has
var _strengths := {}  # of each binding that is down, by its action and its event
var _taps := {}  # the actions that were pressed since the last tick, however briefly
var _mouse := Vector2.ZERO


func _init() -> void:
	process_mode = Node.PROCESS_MODE_ALWAYS


func _ready() -> void:
	get_window().window_input.connect(_hear)
	get_window().focus_exited.connect(_let_go)
	take_bindings()


## Takes all events out of the input map, so that a key acts only when Hands says so.
func take_bindings() -> void:
	for action in InputMap.get_actions():
		var events := InputMap.action_get_events(action)
		if events and not action.begins_with("ui_text"):
			_bindings[action] = events
			InputMap.action_erase_events(action)


## Returns the strengths of the actions and the mouse's motion since the last call. Without the focus, there are none.
func take_input() -> Dictionary:
	if not get_window().has_focus():
		_let_go()
	var actions := _taps
	for binding: Array in _strengths:
		var action: String = binding[0]
		actions[action] = maxf(actions.get(action, 0.0), _strengths[binding])
	var heard := {"actions": actions, "mouse": [snappedf(_mouse.x, STRENGTH_STEP), snappedf(_mouse.y, STRENGTH_STEP)]}
	_taps = {}
	_mouse = Vector2.ZERO
	return heard


## Keeps the mouse's motion from the game, which gets it from Hands a moment later.
func _input(event: InputEvent) -> void:
	if event is InputEventMouseMotion and not is_giving:
		get_viewport().set_input_as_handled()


func _hear(event: InputEvent) -> void:
	if is_giving or event.is_echo():
		return
	if event is InputEventMouseMotion:
		_mouse += event.relative
		return
	for action: StringName in _bindings:
		for bound: InputEvent in _bindings[action]:
			if bound.is_match(event, false) and not _lacks_modifier(event, bound):
				_note(String(action), bound, event)


## Returns whether a press is without a modifier that its binding needs, as D is for Ctrl+D.
static func _lacks_modifier(event: InputEvent, bound: InputEvent) -> bool:
	if not (event.is_pressed() and bound is InputEventWithModifiers):
		return false
	var needed: int = bound.get_modifiers_mask()
	return event.get_modifiers_mask() & needed != needed


func _note(action: String, bound: InputEvent, event: InputEvent) -> void:
	var strength := 1.0 if event.is_pressed() else 0.0
	if event is InputEventJoypadMotion:
		strength = snappedf(event.axis_value * signf(bound.axis_value), STRENGTH_STEP)
		strength = strength if strength >= InputMap.action_get_deadzone(action) else 0.0
	elif strength:
		_taps[action] = strength
	if strength > 0:
		_strengths[[action, bound]] = strength
	else:
		_strengths.erase([action, bound])


func _let_go() -> void:
	_strengths = {}
	_taps = {}
	_mouse = Vector2.ZERO
