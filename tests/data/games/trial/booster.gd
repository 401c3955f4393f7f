## It sweeps the player along its own X, and the push dies away after that.
extends Area3D

var _push := 0.0  # m/s


func _physics_process(delta: float) -> void:
	var player: CharacterBody3D = get_parent().get_node("Player")
	_push = 12.0 if overlaps_body(player) else move_toward(_push, 0, 12 * delta)
	player.move_and_collide(global_basis.x * _push * delta)
