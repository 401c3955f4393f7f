## It is counted, but it stays as it was.
extends Area3D


func _ready() -> void:
	body_entered.connect(_on_entered)


func _on_entered(body: Node) -> void:
	if body is CharacterBody3D:
		Game.bells += 1
