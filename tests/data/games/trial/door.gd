## It slides up when the knack's button is pressed beside it.
extends StaticBody3D

var _is_open := false


func _unhandled_input(event: InputEvent) -> void:
	var player: Node3D = get_parent().get_node("Player")
	if event.is_action_pressed("knack") and not _is_open and player.global_position.distance_to(global_position) < 2:
		_is_open = true
		create_tween().tween_property(self, "position:y", position.y + 3, 0.4)
