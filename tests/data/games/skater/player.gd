## Its stick is all or nothing. It takes time to start and to stop, and in the air it coasts.
extends CharacterBody3D

const SPEED := 6.0
const GRIP := 14.0
const STEERING := 7.0


func _physics_process(delta: float) -> void:
	var stick := Input.get_vector("ui_left", "ui_right", "ui_up", "ui_down").normalized()
	var run := Vector2(velocity.x, velocity.z)
	if is_on_floor():
		run = run.move_toward(stick * SPEED, GRIP * delta)
	else:
		run = (run + stick * STEERING * delta).limit_length(SPEED) * (1.0 - 0.02 * delta)
	velocity = Vector3(run.x, velocity.y - 22.0 * delta, run.y)
	if is_on_floor() and Input.is_action_just_pressed("ui_accept"):
		velocity.y = 12.0
	move_and_slide()
