## It goes, and so does the door.
extends Area3D


func _ready() -> void:
	body_entered.connect(_on_entered)


func _on_entered(body: Node) -> void:
	if body is CharacterBody3D:
		Game.has_key = true
		$"../Door".queue_free()
		queue_free()
