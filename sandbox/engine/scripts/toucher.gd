## Puts the player on one thing, takes it away again, and reports all that the game does.
extends RefCounted

const Stage := preload("stage.gd")
const Things := preload("things.gd")
const Hands := preload("hands.gd")
const Rig := preload("rig.gd")
const PlayerBody := preload("player_body.gd")
const TELEPORT := 2.5  # metres in one tick, which no player moves by itself
const THROWN := 2.5  # m/s
const THROWN_TICKS := 3  # Being pushed out of a wall lasts one tick, and a throw goes on.
const PAD_DROP := 0.15  # metres between the foot and the pad that keeps it from falling out of an area
const PRESS_TICK := 6  # at which any buttons are pressed, for as many ticks again
const DOOR_DISTANCE := 1.2  # metres from which a door is walked into
const SUNK := 0.5  # metres by which a body sinks before it is as good as gone
const RESTLESS_EVERY := 15  # ticks between two looks for bodies that move by themselves
const MOST_RINGS := 60  # of 3 m, in which a way out of the level is looked for

var _stage: Stage
var _things: Things
var _hands: Hands
var _rig: Rig
var _modes := {}  # the process mode that each roaming body had before it was stopped
var _seen := {}
var _foot := Vector3.ZERO


func _init(stage: Stage, hands: Hands, things: Things, rig: Rig) -> void:
	_hands = hands
	_stage = stage
	_things = things
	_rig = rig


## Touches the collider with an index for `stay` ticks, and watches from the test ground for `watch` more.
## With an index of -1 it touches nothing, which shows what changes by itself. The player starts on the test ground.
func touch(request: Dictionary) -> Dictionary:
	var index := int(request.index)
	if index >= 0 and not _things.is_present(index):
		return {"is_absent": true}
	var safe := _stage.foot()
	var ledger := _things.ledger()
	var texts := _things.shown_texts()
	_mute_others(index, true)
	var solids := _things.solid_places()
	var look := _things.look_at(index) if index >= 0 else {}
	_forget()
	await _stage.tree.physics_frame
	_stand_in(index, safe)
	var start := _foot
	var fast_ticks := 0
	var is_away := false
	for tick in int(request.stay + request.watch):
		var before := _foot
		var is_pressing := tick >= PRESS_TICK and tick < 2 * PRESS_TICK
		_hands.steer(Vector3.ZERO, request.get("buttons", []) if is_pressing else [])
		await _step()
		if _stage.ending():
			break
		if look and tick % 3 == 0:
			_note_thing(index, look, solids, tick)
		elif index < 0 and tick % RESTLESS_EVERY == 0:
			_note_restless(solids)
		if is_away or _seen.moved_to:
			continue
		var velocity := (_foot - before) * Engine.physics_ticks_per_second
		var is_fast := velocity.y > THROWN or Vector2(velocity.x, velocity.z).length() > THROWN
		fast_ticks = fast_ticks + 1 if is_fast else 0
		if fast_ticks == THROWN_TICKS:
			_seen.thrown = Stage.row(velocity)
		if tick >= request.stay or _seen.thrown or _foot.y < start.y - 2:
			is_away = true
			_put(safe)
	_hands.hold({})
	_hands.take_log()
	_rig.build({"name": "pad", "boxes": []})
	var report := await _report(ledger, texts, solids, index)
	_mute_others(index, false)
	return report


## Walks the player into a body from one side, pressing some buttons. Answers whether the body got out of its way.
func open(request: Dictionary) -> Dictionary:
	var index := int(request.index)
	if _stage.ending() or not _things.is_present(index):
		return {"has_opened": false}
	var safe := _stage.foot()
	var box := _things.box_of(index)
	var first: Transform3D = _things.colliders[index].global_transform
	var across := _things.thin_axis_of(index) * float(request.side)
	var foot := Vector3(box.get_center().x, box.position.y + 0.1, box.get_center().z) - across * DOOR_DISTANCE
	_mute_others(index, true)
	_rig.build({"name": "pad", "boxes": [[[4, 0.1, 4], Stage.row(foot + Vector3.DOWN * 0.1), 0.0]]})
	_put(foot)
	var has_opened := false
	for tick in int(request.watch):
		var is_pressing: bool = tick >= request.press and tick < request.press + PRESS_TICK
		_hands.steer(across if tick < request.press + PRESS_TICK else Vector3.ZERO, request.buttons if is_pressing else [])
		await _stage.step()
		has_opened = not _stage.ending() and _things.has_left(index, first)
		if has_opened or _stage.ending():
			break
	_hands.hold({})
	_hands.take_log()
	_rig.build({"name": "pad", "boxes": []})
	_put(safe)
	_mute_others(index, false)
	return {"has_opened": has_opened, "ending": await _stage.settled_ending()}


## Drops the player where there is nothing under it, and watches for some ticks.
func fall(request: Dictionary) -> Dictionary:
	var ledger := _things.ledger()
	var texts := _things.shown_texts()
	_forget()
	await _stage.tree.physics_frame
	_put(_way_out(Stage.vector(request.spawn)))
	for tick in int(request.watch):
		await _step()
		if _stage.ending() or _seen.moved_to:
			break
	return await _report(ledger, texts, {}, -1)


func _forget() -> void:
	_seen = {"signs": [], "lasting_signs": [], "moved_to": null, "thrown": null, "sunk_at": -1, "back_at": -1}
	_seen.carried = 0.0
	_seen.restless = []


func _put(foot: Vector3) -> void:
	_rig.put(foot)
	_foot = foot


func _step() -> void:
	await _stage.step()
	if _stage.ending():
		return
	var foot := _stage.foot()
	var moved := foot - _foot
	var is_falling := moved.y < 0 and Vector2(moved.x, moved.z).length() < 1 and moved.length() < 5
	if moved.length() > TELEPORT and not is_falling and not _seen.moved_to:
		_seen.moved_to = Stage.row(foot)
	_foot = foot


## Puts the player in the upper part of an area, on a pad, or on top of a body.
func _stand_in(index: int, safe: Vector3) -> void:
	var foot := safe + Vector3(8, 1, 0)
	if index >= 0:
		var box := _things.box_of(index)
		foot = box.get_center()
		if not _things.colliders[index] is Area3D:
			foot.y = box.end.y + 0.05
		elif box.size.y > _stage.shape.size.y:
			foot.y = box.end.y - _stage.shape.size.y / 2
		var from_below := Vector3(foot.x, box.position.y + 0.05 - _stage.shape.size.y, foot.z)
		if _things.colliders[index] is Area3D and _is_under_own_body(index, foot) and _fits(from_below):
			foot = from_below
	if index < 0 or _things.colliders[index] is Area3D:
		var pad := [[1.5, 0.1, 1.5], Stage.row(foot + Vector3.DOWN * (PAD_DROP + 0.05)), 0.0]
		_rig.build({"name": "pad", "boxes": [pad]})
	_put(foot)
	if _stage.player is CharacterBody3D:
		_stage.player.velocity = Vector3.DOWN  # A spring may act only on a player that comes down on it.


## Returns whether a player with its foot here would be inside a body of the same thing, as of a block to butt.
func _is_under_own_body(index: int, foot: Vector3) -> bool:
	var box := AABB(foot + _stage.shape.position.slide(Vector3.UP), _stage.shape.size)
	for other in _things.colliders.size():
		var is_same_thing := _things.is_present(other) and is_same(_things.wholes[other], _things.wholes[index])
		if is_same_thing and _things.is_solid(_things.colliders[other]):
			var solid := _things.box_of(other)
			if solid.intersects(box) and solid.position.y > _things.box_of(index).position.y:
				return true
	return false


func _fits(foot: Vector3) -> bool:
	var place := _stage.player.global_transform.translated(foot - _stage.foot() + Vector3.DOWN * 0.1)
	return not _stage.player.test_move(place, Vector3.ZERO, null, 0.001, true)


## Keeps all other things from acting, so that whatever happens is this thing's doing.
func _mute_others(index: int, is_muted: bool) -> void:
	for other in _things.colliders.size():
		if not _things.is_present(other) or (index >= 0 and is_same(_things.wholes[other], _things.wholes[index])):
			continue
		var node: CollisionObject3D = _things.colliders[other]
		if node is Area3D:
			node.set_block_signals(is_muted)
		elif Things.is_loose(node) or (node is CharacterBody3D and node.get_script()):
			if is_muted:
				_modes[node] = node.process_mode
			node.process_mode = Node.PROCESS_MODE_DISABLED if is_muted else _modes.get(node, node.process_mode)


func _note_thing(index: int, look: Dictionary, solids: Dictionary, tick: int) -> void:
	_seen.lasting_signs = _things.signs_since(index, look)
	for sign_name: String in _seen.lasting_signs:
		if not _seen.signs.has(sign_name):
			_seen.signs.append(sign_name)
	for solid: int in solids:
		if is_same(_things.wholes[solid], _things.wholes[index]) and _things.is_present(solid):
			var moved: Vector3 = _things.colliders[solid].global_position - solids[solid]
			if moved.y > -SUNK:
				_seen.carried = maxf(_seen.carried, moved.length())
	if not solids.has(index):
		return
	var is_gone: bool = _seen.lasting_signs.has("deaf") or not _things.is_present(index)
	var depth: float = INF if is_gone else solids[index].y - _things.colliders[index].global_position.y
	if depth > SUNK and _seen.sunk_at < 0:
		_seen.sunk_at = tick
	elif depth < 0.02 and _seen.sunk_at >= 0 and _seen.back_at < 0:
		_seen.back_at = tick


## Notes the bodies that have left their places with nothing touched. A ferry may be back when the watch ends.
func _note_restless(solids: Dictionary) -> void:
	var places := _things.solid_places()
	for solid: int in solids:
		var has_left: bool = not places.has(solid) or places[solid].distance_to(solids[solid]) >= SUNK
		if has_left and not _seen.restless.has(solid):
			_seen.restless.append(solid)


func _report(ledger: Dictionary, texts: Dictionary, solids: Dictionary, index: int) -> Dictionary:
	_seen.ending = await _stage.settled_ending()
	_seen.changes = {}
	var now := _things.ledger()
	for key: String in now:
		var old: Variant = ledger.get(key)
		var is_same_node: bool = old is Dictionary and now[key] is Dictionary and old.node == now[key].node
		if not is_same_node and (typeof(old) != typeof(now[key]) or old != now[key]):
			_seen.changes[key] = [old, now[key]]
	_seen.texts = {}
	_seen.reworded = {}
	var shown := _things.shown_texts()
	for path: String in shown:
		if not texts.has(path):
			_seen.texts[path] = shown[path]
		elif texts[path] != shown[path]:
			_seen.reworded[path] = [texts[path], shown[path]]
	_seen.moved_solids = []
	_seen.own_solids_went = false
	var places := _things.solid_places()
	for solid: int in solids:
		if places.has(solid) and places[solid].distance_to(solids[solid]) < SUNK:
			continue
		if index >= 0 and is_same(_things.wholes[solid], _things.wholes[index]):
			_seen.own_solids_went = _seen.own_solids_went or not places.has(solid)
		else:
			_seen.moved_solids.append(solid)
	if solids:  # A fall takes no note of them.
		_seen.moved_solids.append_array(_solids_that_came(solids, places, index))
	var scene := _stage.tree.current_scene
	_seen.has_player = scene != null and not PlayerBody.candidates(scene).is_empty()
	return _seen


## Returns the bodies of other things that have become solid, as a bridge does.
func _solids_that_came(before: Dictionary, now: Dictionary, index: int) -> Array[int]:
	var came: Array[int] = []
	for solid: int in now:
		var is_own := index >= 0 and is_same(_things.wholes[solid], _things.wholes[index])
		if not before.has(solid) and not is_own:
			came.append(solid)
	return came


## Returns a point near the spawn with no ground under it.
func _way_out(spawn: Vector3) -> Vector3:
	var ray := PhysicsRayQueryParameters3D.new()
	ray.collision_mask = _stage.player_mask
	for ring in range(1, MOST_RINGS):
		for spoke in 8:
			var point := spawn + Vector3.RIGHT.rotated(Vector3.UP, spoke * TAU / 8) * ring * 3
			var is_open := true
			for offset: Vector3 in [Vector3.ZERO, Vector3.LEFT, Vector3.RIGHT, Vector3.FORWARD, Vector3.BACK]:
				ray.from = point + offset + Vector3.UP * 50
				ray.to = point + offset + Vector3.DOWN * 500
				is_open = is_open and _stage.world().direct_space_state.intersect_ray(ray).is_empty()
			if is_open:
				return point
	return spawn + Vector3.DOWN * 5
