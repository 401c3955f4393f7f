## It goes to and fro along its own X.
extends AnimatableBody3D

var _seconds := 0.0


func _physics_process(delta: float) -> void:
	_seconds += delta
	position.x += 2 * cos(_seconds) * delta
