## It goes, and is counted.
extends Area3D


func _ready() -> void:
	body_entered.connect(_on_entered)


func _on_entered(body: Node) -> void:
	if body is CharacterBody3D:
		Game.coins += 1
		print("took ", name)
		queue_free()
