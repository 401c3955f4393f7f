## It leads to another scene. The pit and the exit are both portals.
extends Area3D

@export_file var target := ""


func _ready() -> void:
	body_entered.connect(_on_entered)


func _on_entered(body: Node) -> void:
	if body is CharacterBody3D:
		get_tree().change_scene_to_file.call_deferred(target)
