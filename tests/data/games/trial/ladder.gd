## It takes the player up for as long as the stick is pushed.
extends Area3D


func _physics_process(_delta: float) -> void:
	for body in get_overlapping_bodies():
		if body is CharacterBody3D and Input.get_vector("west", "east", "north", "south"):
			body.velocity.y = 3.0
