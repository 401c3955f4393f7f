## It shows its words while the player is near.
extends Area3D


func _ready() -> void:
	body_entered.connect(_on_entered)
	body_exited.connect(func(_body: Node) -> void: $Words.hide())


func _on_entered(body: Node) -> void:
	if body is CharacterBody3D:
		$Words.show()
