extends Area3D


func _ready() -> void:
	body_entered.connect(func(body: Node) -> void: if body is CharacterBody3D: queue_free())
