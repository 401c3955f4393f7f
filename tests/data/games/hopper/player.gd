## Godot's stock actions, fixed directions, and no acceleration. It runs at 5 m/s and jumps about 1.2 m.
extends CharacterBody3D

const SPEED := 5.0
const TAKEOFF := 7.0
const GRAVITY := 20.0


func _physics_process(delta: float) -> void:
	var stick := Input.get_vector("ui_left", "ui_right", "ui_up", "ui_down")
	velocity = Vector3(stick.x * SPEED, velocity.y - GRAVITY * delta, stick.y * SPEED)
	if is_on_floor() and Input.is_action_just_pressed("ui_accept"):
		velocity.y = TAKEOFF
	move_and_slide()
	if position.y < -10:
		get_tree().reload_current_scene()
