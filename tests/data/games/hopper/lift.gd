extends AnimatableBody3D

var _time := 0.0


func _physics_process(delta: float) -> void:
	_time += delta
	position.y = 1 - cos(_time * TAU / 4)
