## A plain player with the size, the speed and the jump of Ledgelab's character.
## WASD or the arrows run, Space jumps, and Q and E turn the camera.
extends CharacterBody3D

const KEYS := {"move_left": [KEY_A, KEY_LEFT], "move_right": [KEY_D, KEY_RIGHT], "move_forward": [KEY_W, KEY_UP],
	"move_back": [KEY_S, KEY_DOWN], "jump": [KEY_SPACE]}
const TURN_RATE := 2.0  # radians a second

var _settings := {}
var _gravity := 0.0
var _jump_speed := 0.0
var _time_in_air := 0.0
var _air_jumps_used := 0
var _carried_velocity := Vector3.ZERO  # the horizontal part of a launch, which lasts until it lands
var _camera_arm := Node3D.new()


func _init(settings: Dictionary, heading: float) -> void:
	_settings = settings
	var flight_time: float = maxf(settings.jump_length / settings.run_speed, 0.1)
	_gravity = 8 * maxf(settings.jump_height, 0.1) / flight_time ** 2
	_jump_speed = 4 * settings.jump_height / flight_time
	floor_max_angle = deg_to_rad(settings.max_slope)
	floor_snap_length = settings.step_height
	_add_actions()
	_add_capsule()
	var camera := Camera3D.new()
	camera.position = Vector3(0, 2.8, 4) * settings.height
	camera.rotation_degrees.x = -28
	face(heading)
	_camera_arm.add_child(camera)
	add_child(_camera_arm)


func _physics_process(delta: float) -> void:
	var turn := int(Input.is_physical_key_pressed(KEY_Q)) - int(Input.is_physical_key_pressed(KEY_E))
	_camera_arm.rotation.y += turn * TURN_RATE * delta
	var stick := Input.get_vector("move_left", "move_right", "move_forward", "move_back")
	var run: Vector3 = _camera_arm.basis * Vector3(stick.x, 0, stick.y) * _settings.run_speed
	velocity = Vector3(run.x, velocity.y, run.z) + _carried_velocity
	_time_in_air += delta
	if is_on_floor():
		_time_in_air = 0.0
		refill()
		_step_up(run * delta)
	if Input.is_action_just_pressed("jump"):
		_jump()
	# Half of the gravity before the move and half after it give the exact parabola.
	velocity.y -= _gravity * delta / 2
	move_and_slide()
	velocity.y -= _gravity * delta / 2
	if is_on_floor():
		_carried_velocity = Vector3.ZERO


## Gives it a velocity whose horizontal part is added to its running until it lands.
func launch(new_velocity: Vector3) -> void:
	velocity = new_velocity
	_carried_velocity = Vector3(new_velocity.x, 0, new_velocity.z)


## Turns the camera, and with it the forward direction, to a rotation about Y in radians.
func face(heading: float) -> void:
	_camera_arm.rotation.y = heading


func refill() -> void:
	_air_jumps_used = 0


func _jump() -> void:
	if _time_in_air > _settings.coyote_time:
		if _air_jumps_used >= _settings.air_jumps:
			return
		_air_jumps_used += 1
	_time_in_air = INF
	velocity.y = _jump_speed


## Lifts the capsule onto a step that is in the way of this move.
func _step_up(move: Vector3) -> void:
	var obstacle := move_and_collide(move, true)
	if not obstacle or obstacle.get_angle() <= floor_max_angle:
		return
	var lift: Vector3 = Vector3.UP * _settings.step_height
	var stride: Vector3 = move.normalized() * _settings.radius / 2
	var landing := KinematicCollision3D.new()
	if test_move(global_transform, lift) or test_move(global_transform.translated(lift), stride):
		return
	if test_move(global_transform.translated(lift + stride), -lift, landing) and landing.get_angle() <= floor_max_angle:
		global_position += lift + stride + landing.get_travel()


## Gives keys to those of its actions that the project lacks.
func _add_actions() -> void:
	for action: String in KEYS:
		if InputMap.has_action(action):
			continue
		InputMap.add_action(action)
		for key: Key in KEYS[action]:
			var event := InputEventKey.new()
			event.physical_keycode = key
			InputMap.action_add_event(action, event)


func _add_capsule() -> void:
	var collision := CollisionShape3D.new()
	var figure := MeshInstance3D.new()
	collision.shape = CapsuleShape3D.new()
	figure.mesh = CapsuleMesh.new()
	for capsule: Resource in [collision.shape, figure.mesh]:
		capsule.radius = _settings.radius
		capsule.height = _settings.height
	collision.position.y = _settings.height / 2
	collision.add_child(figure)
	add_child(collision)
