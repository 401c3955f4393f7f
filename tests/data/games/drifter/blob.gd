## It eases toward 6 m/s, relative to a camera that keeps turning, and has an air jump.
extends CharacterBody3D

var _jumps := 0


func _physics_process(delta: float) -> void:
	var camera := get_viewport().get_camera_3d()
	camera.rotation.y += 0.3 * delta
	var stick := Input.get_vector("sinistra", "destra", "avanti", "indietro")
	var wish := Vector3(stick.x, 0, stick.y).rotated(Vector3.UP, camera.rotation.y) * 6
	var rise := velocity.y - 25 * delta
	_jumps = 2 if is_on_floor() else mini(_jumps, 1)
	if _jumps and Input.is_action_just_pressed("salta"):
		_jumps -= 1
		rise = 8
	velocity = velocity.lerp(wish, 8 * delta)
	velocity.y = rise
	move_and_slide()
