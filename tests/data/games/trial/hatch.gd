## It is an exit that acts only when the knack's button is pressed in it.
extends Area3D


func _physics_process(_delta: float) -> void:
	if Input.is_action_just_pressed("knack") and overlaps_body(get_parent().get_node("Player")):
		get_tree().change_scene_to_file.call_deferred("res://dawn.tscn")
