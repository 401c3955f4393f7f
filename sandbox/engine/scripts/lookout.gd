## Notices, on every tick, which things the player touches, and which the game has taken as collected.
extends RefCounted

const Stage := preload("stage.gd")
const Things := preload("things.gd")
const NEAR := 4.0  # metres within which a thing is looked at on every tick
const SCAN_EVERY := 6  # ticks
const CLOSE := 0.4  # metres between the two boxes, within which the player may have collected a thing
const PATIENCE := 4.0  # seconds that a collectable may take to go
const PRESS_TICKS := 4  # for which a thing's button is held, once the player is in it
const ARM := 0.8  # metres from which a door is opened
const DOOR_PATIENCE := 1.0  # seconds that a door is given to open, after which its button is pressed again
const CORE := 0.4  # the share of its box that must be touched, for a collectable that is already gone

var _stage: Stage
var _things: Things
var _watched: Array[Watched] = []
var _near: Array[Watched] = []
var _is_proving := false


func _init(stage: Stage, things: Things) -> void:
	_stage = stage
	_things = things


## Sets the things to look out for. In a proof, it also looks for what the game does with a collectable.
func watch(request: Dictionary) -> Dictionary:
	_is_proving = request.is_proving
	_watched = []
	_near = []
	for target: Dictionary in request.targets:
		var index := int(target.index)
		if _things.is_present(index):
			_watched.append(Watched.new(index, target, _things.box_of(index)))
			_watched[-1].place = _things.colliders[index].global_transform
	return {}


## Forgets which things the player is in, after it has been put somewhere else.
## The thing that has been `pressed` does not have its button pressed again.
func reset(pressed := -1) -> void:
	for watched in _watched:
		watched.is_inside = false
		if watched.index != pressed:
			watched.ticks_inside = 0
	_scan()


## Adds this tick's events to a list. Each has the `index` of its thing, and is a "touch" or a "take".
func look(events: Array, tick: int) -> void:
	var is_alive := _stage.ending() in ["", "paused"]
	if is_alive and _stage.frame % SCAN_EVERY == 0:
		_scan()
	for watched in _near:
		if is_alive:
			var is_inside := _touches(watched)
			if is_inside and not watched.is_inside:
				events.append({"kind": "touch", "index": watched.index, "tick": tick, "use": watched.use})
			watched.is_inside = is_inside
			watched.ticks_inside = watched.ticks_inside + 1 if is_inside else 0
			if watched.longest_stand and watched.ticks_inside > watched.longest_stand * Engine.physics_ticks_per_second:
				events.append({"kind": "touch", "index": watched.index, "tick": tick, "use": "death"})
		elif watched.use == "finish" and watched.is_close and not watched.is_inside:
			# A finish that acts at once is gone before it can be seen to hold the player.
			events.append({"kind": "touch", "index": watched.index, "tick": tick, "use": watched.use})
			watched.is_inside = true
		if watched.state_before and _is_taken(watched, is_alive):
			watched.state_before = {}
			watched.is_taken = true
			events.append({"kind": "take", "index": watched.index, "tick": tick, "use": watched.use})


## Returns the buttons that should be down: for a thing that the player has just entered, or a shut door ahead.
func buttons_due(wish: Vector3, hesitation_ticks := 0) -> Array:
	var buttons := []
	for watched in _near:
		if watched.use == "door" and _is_shut_ahead(watched, wish):
			watched.pressed_at = _stage.frame
		var ticks := _stage.frame - watched.pressed_at + 1 if watched.use == "door" else watched.ticks_inside - hesitation_ticks
		if watched.button and ticks in range(1, PRESS_TICKS + 1):
			buttons.append(watched.button)
	return buttons


## Returns whether a door's button was pressed a moment ago.
func is_opening_door() -> bool:
	var patience := DOOR_PATIENCE * Engine.physics_ticks_per_second
	return _near.any(func(watched: Watched) -> bool: return _stage.frame - watched.pressed_at < patience - 1)


func _is_shut_ahead(door: Watched, wish: Vector3) -> bool:
	var has_just_pressed := _stage.frame - door.pressed_at < DOOR_PATIENCE * Engine.physics_ticks_per_second
	if has_just_pressed or not wish or _stage.ending() or _things.has_left(door.index, door.place):
		return false
	var middle := _stage.player_box().get_center()
	return door.box.intersects_segment(middle, middle + wish * (_stage.shape.size.x / 2 + ARM)) != null


func _scan() -> void:
	_near = []
	var around := _stage.player_box().grow(NEAR)
	var patience := PATIENCE * Engine.physics_ticks_per_second
	for watched in _watched:
		if _things.is_present(watched.index) and (_is_proving or watched.use != "goal"):
			watched.box = _things.box_of(watched.index)
		if around.intersects(watched.box):
			watched.last_near = _stage.frame
			_arm(watched)
		elif _stage.frame - watched.last_near > patience or watched.state_before.is_empty():
			watched.state_before = {}
			watched.is_inside = false
			continue
		_near.append(watched)


## Notes how a collectable is before the player gets to it.
func _arm(watched: Watched) -> void:
	if _is_proving and (watched.signs or watched.count_keys) and not watched.is_taken and watched.state_before.is_empty():
		watched.state_before = _things.look_at(watched.index)
		watched.first_counts = _things.kept_values(watched.count_keys)
		watched.last_counts = watched.first_counts
		watched.first_middle = watched.box.get_center()
		watched.was_close = false


func _touches(watched: Watched) -> bool:
	var box := _stage.player_box()
	watched.is_close = box.grow(CLOSE).intersects(watched.box)
	if not watched.is_close:
		return false
	watched.was_close = true
	if _things.is_present(watched.index):
		var node: Node = _things.colliders[watched.index]
		if node is Area3D and node.monitoring and node.overlaps_body(_stage.player):
			return true
		if not node is Area3D:
			var is_on_top := _stage.is_grounded() and box.position.y > watched.box.get_center().y
			return box.grow(0.05).intersects(watched.box) and (is_on_top or watched.use != "aid")
	if watched.use != "goal":
		return false
	var core := watched.box.size * CORE
	return box.intersects(AABB(watched.box.get_center() - core / 2, core))


## A thing is taken when it has gone as its kind does, and the game has raised what it counts for that kind.
## The player must have come close to it, unless it has itself set off, as a coin does toward a magnet.
func _is_taken(watched: Watched, is_alive: bool) -> bool:
	var counts := _things.kept_values(watched.count_keys)
	var has_just_risen := _has_risen(counts, watched.last_counts)
	watched.last_counts = counts
	if watched.signs.is_empty():  # It stays as it was, so its count must rise while the player is in it.
		return watched.is_inside and has_just_risen
	if not is_alive:  # All has gone with the scene, so only the count can tell.
		return watched.is_close and has_just_risen
	if watched.count_keys and not _has_risen(counts, watched.first_counts):
		return false
	var has_set_off := watched.box.get_center().distance_to(watched.first_middle) > CLOSE and not watched.count_keys.is_empty()
	return (watched.was_close or has_set_off) and _things.signs_since(watched.index, watched.state_before).any(watched.signs.has)


static func _has_risen(counts: Array, earlier: Array) -> bool:
	for number in counts.size():
		if counts[number] != null and counts[number] > (earlier[number] if earlier[number] != null else 0):
			return true
	return false


## A thing that is looked out for. Its use is "goal", "finish", "death", "aid" or "door".
class Watched:
	var index: int
	var use: String
	var signs: Array
	var count_keys: Array
	var button: String  # that makes it act, if a touch alone does not
	var longest_stand: float  # seconds that a frozen floor may be stood on, or zero if there is no limit
	var place: Transform3D  # where it was at first
	var pressed_at := -1000  # the frame at which a door's button was last pressed
	var ticks_inside := 0
	var box: AABB
	var is_inside := false
	var is_close := false
	var was_close := false
	var is_taken := false
	var last_near := 0
	var state_before := {}  # as the player came near
	var first_counts := []
	var last_counts := []  # on the tick before
	var first_middle: Vector3

	func _init(thing: int, target: Dictionary, first_box: AABB) -> void:
		index = thing
		use = target.use
		signs = target.signs
		count_keys = target.kept
		button = target.button
		longest_stand = target.lasts
		box = first_box
