## It goes once `creep` has been pressed six times, which no search would think of.
extends StaticBody3D

var _presses := 0


func _physics_process(_delta: float) -> void:
	if Input.is_action_just_pressed("creep"):
		_presses += 1
	if _presses == 6:
		queue_free()
