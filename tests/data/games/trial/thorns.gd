## It takes one of the player's three hearts, and the level starts again when none is left.
extends Area3D


func _ready() -> void:
	body_entered.connect(_on_entered)


func _on_entered(body: Node) -> void:
	if body is CharacterBody3D:
		body.hearts -= 1
		if body.hearts == 0:
			get_tree().reload_current_scene.call_deferred()
