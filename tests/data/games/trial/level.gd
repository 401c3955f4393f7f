## Lets the player in, in the way that `opening` names.
extends Node3D

const PLAYER := preload("res://player.tscn")

@export_enum("placed", "spawned", "held", "booted") var opening := "placed"


func _ready() -> void:
	Game.coins = 0
	Game.has_key = false
	if opening == "spawned":
		await get_tree().create_timer(0.8).timeout
		var player := PLAYER.instantiate()
		player.position = Vector3(randf_range(-2, 2), 1, randf_range(-1, 1))
		add_child(player)
	elif opening == "held":
		$Player.is_held = true
		await get_tree().create_timer(3).timeout
		$Player.is_held = false
	elif opening == "booted":
		$Player.is_held = not Game.has_begun
