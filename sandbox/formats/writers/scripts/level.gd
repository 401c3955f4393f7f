## Runs a level that Ledgelab wrote: its player, its flags and counts, its deaths and its finish.
extends Node3D

signal finished(seconds: float)
signal died

## Your own player, which is put at the spawn. With none, a CharacterBody3D that is in the game already is used.
## Failing that, a stand-in is made.
@export var player_scene: PackedScene
## A player that falls below this height dies.
@export var kill_height := -10.0

@export_group("Stand-in")
@export var stand_in_script: GDScript
@export var stand_in := {}

var player: PhysicsBody3D
var flags := {}  # Each one that is on has the seconds until it goes off.
var counts := {}
var deaths := 0
var is_finished := false

var _seconds := 0.0
var _restart := Vector3.ZERO
var _cues := {}  # the frame in which each group of bodies was last set off
var _comparison := RegEx.create_from_string("^(.*?\\S)\\s*(>=|<=|==|>|<)\\s*(\\d+)\\s*$")
var _label := Label.new()


func _ready() -> void:
	player = _new_player()
	if player:
		player.position = $Spawn.position + Vector3.UP * _foot_depth()
		add_child(player)
	else:
		player = _existing_player()
	_restart = player.global_position
	var layer := CanvasLayer.new()
	add_child(layer)
	layer.add_child(_label)
	_label.position = Vector2(16, 12)


func _physics_process(delta: float) -> void:
	_seconds += delta
	for flag: String in flags.keys():
		flags[flag] -= delta
		if flags[flag] <= 0:
			flags.erase(flag)
	if is_instance_valid(player) and player.global_position.y < global_position.y + kill_height:
		kill()


## Whether enough of the items in "when" hold, and none of those in "unless". An empty condition always holds.
func holds(condition: Dictionary) -> bool:
	if condition.is_empty():
		return true
	if condition.unless.any(_item_holds):
		return false
	return condition.when.filter(_item_holds).size() >= condition.needed


func add_to_count(count: String, amount: int) -> void:
	counts[count] = counts.get(count, 0) + amount
	if not is_finished:
		_label.text = _counts_in_words()


## Sets off all the bodies of a group.
func cue(group: String) -> void:
	_cues[group] = Engine.get_physics_frames()


func is_cued(group: String) -> bool:
	return group != "" and Engine.get_physics_frames() - _cues.get(group, -2) <= 1


## Makes the player start from this ground after a death.
func set_checkpoint(foot: Vector3) -> void:
	_restart = foot + Vector3.UP * _foot_depth()


func teleport(foot: Vector3) -> void:
	player.global_position = foot + Vector3.UP * _foot_depth()
	set_player_velocity(Vector3.ZERO)


func set_player_velocity(velocity: Vector3) -> void:
	if _is_player_the_stand_in():
		player.launch(velocity)
	else:
		player.set("velocity" if player is CharacterBody3D else "linear_velocity", velocity)


## Turns the stand-in to a rotation about Y in radians. Any other player is left as it is, since its camera is unknown.
func turn_player(heading: float) -> void:
	if _is_player_the_stand_in():
		player.face(heading)


func kill() -> void:
	deaths += 1
	player.global_position = _restart
	set_player_velocity(Vector3.ZERO)
	died.emit()


func finish() -> void:
	if not is_finished:
		is_finished = true
		_label.text = "Level complete in %.2f s\n%s" % [_seconds, _counts_in_words()]
		finished.emit(_seconds)


## Returns the player that this level is to add, or null if the game has one already.
func _new_player() -> PhysicsBody3D:
	if player_scene:
		return player_scene.instantiate()
	if _existing_player():
		return null
	var body: CharacterBody3D = stand_in_script.new(stand_in, $Spawn.rotation.y)
	body.name = "Player"
	return body


func _existing_player() -> PhysicsBody3D:
	var bodies := get_tree().root.find_children("*", "CharacterBody3D", true, false)
	for body in bodies:
		if body.is_in_group("player") or body.name.containsn("player"):
			return body
	return bodies[0] if bodies else null


func _is_player_the_stand_in() -> bool:
	return stand_in_script != null and player.get_script() == stand_in_script


## Returns how far the bottom of the player's shapes is below its origin.
func _foot_depth() -> float:
	var depth := 0.0
	for collision: CollisionShape3D in player.find_children("*", "CollisionShape3D", false, false):
		if collision.shape:
			depth = maxf(depth, -(collision.transform * collision.shape.get_debug_mesh().get_aabb()).position.y)
	return depth


## An item is a flag, or a comparison of a count such as "coin >= 5".
func _item_holds(item: String) -> bool:
	var parts := _comparison.search(item)
	if not parts:
		return flags.has(item)
	var count: int = counts.get(parts.get_string(1), 0)
	var comparison := parts.get_string(2)
	var number := int(parts.get_string(3))
	match comparison:
		">=":
			return count >= number
		"<=":
			return count <= number
		">":
			return count > number
		"<":
			return count < number
		_:
			return count == number


func _counts_in_words() -> String:
	var rows := PackedStringArray()
	for count: String in counts:
		rows.append("%s: %d" % [count, counts[count]])
	return "\n".join(rows)
