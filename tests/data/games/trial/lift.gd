## It goes up six metres, once, when the player stands on it.
extends AnimatableBody3D

var _has_started := false
var _left := 6.0


func _physics_process(delta: float) -> void:
	var player: CharacterBody3D = get_parent().get_node("Player")
	for number in player.get_slide_collision_count():
		var collision := player.get_slide_collision(number)
		_has_started = _has_started or (collision.get_collider() == self and collision.get_normal().y > 0.9)
	if _has_started and _left > 0:
		position.y += 2 * delta
		_left -= 2 * delta
