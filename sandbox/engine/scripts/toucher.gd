## Puts the player on one thing, takes it away again, and reports all that the game does.
extends RefCounted

const Stage := preload("stage.gd")
const Things := preload("things.gd")
const Rig := preload("rig.gd")
const PlayerBody := preload("player_body.gd")
const TELEPORT := 2.5  # metres in one tick, which no player moves by itself
const THROWN := 2.5  # m/s
const THROWN_TICKS := 3  # Being pushed out of a wall lasts one tick, and a throw goes on.
const PAD_DROP := 0.15  # metres between the foot and the pad that keeps it from falling out of an area
const SUNK := 0.5  # metres by which a body sinks before it is as good as gone
const MOST_RINGS := 60  # of 3 m, in which a way out of the level is looked for

var _stage: Stage
var _things: Things
var _rig: Rig
var _modes := {}  # the process mode that each roaming body had before it was stopped
var _seen := {}
var _foot := Vector3.ZERO


func _init(stage: Stage, things: Things, rig: Rig) -> void:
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
	_seen = {"signs": [], "lasting_signs": [], "moved_to": null, "thrown": null, "sunk_at": -1, "back_at": -1}
	_stand_in(index, safe)
	var start := _foot
	var fast_ticks := 0
	var is_away := false
	for tick in int(request.stay + request.watch):
		var before := _foot
		await _step()
		if _stage.ending():
			break
		if look and tick % 3 == 0:
			_note_thing(index, look, solids, tick)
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
	_rig.build({"name": "pad", "boxes": []})
	var report := await _report(ledger, texts, solids, index)
	_mute_others(index, false)
	return report


## Drops the player where there is nothing under it, and watches for some ticks.
func fall(request: Dictionary) -> Dictionary:
	var ledger := _things.ledger()
	var texts := _things.shown_texts()
	_seen = {"signs": [], "lasting_signs": [], "moved_to": null, "thrown": null, "sunk_at": -1, "back_at": -1}
	await _stage.tree.physics_frame
	_put(_way_out(Stage.vector(request.spawn)))
	for tick in int(request.watch):
		await _step()
		if _stage.ending() or _seen.moved_to:
			break
	return await _report(ledger, texts, {}, -1)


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
	if index < 0 or _things.colliders[index] is Area3D:
		var pad := [[1.5, 0.1, 1.5], Stage.row(foot + Vector3.DOWN * (PAD_DROP + 0.05)), 0.0]
		_rig.build({"name": "pad", "boxes": [pad]})
	_put(foot)
	if _stage.player is CharacterBody3D:
		_stage.player.velocity = Vector3.DOWN  # A spring may act only on a player that comes down on it.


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
	if not solids.has(index):
		return
	var is_gone: bool = _seen.lasting_signs.has("deaf") or not _things.is_present(index)
	var depth: float = INF if is_gone else solids[index].y - _things.colliders[index].global_position.y
	if depth > SUNK and _seen.sunk_at < 0:
		_seen.sunk_at = tick
	elif depth < 0.02 and _seen.sunk_at >= 0 and _seen.back_at < 0:
		_seen.back_at = tick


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
	var shown := _things.shown_texts()
	for path: String in shown:
		if not texts.has(path):
			_seen.texts[path] = shown[path]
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
	var scene := _stage.tree.current_scene
	_seen.has_player = scene != null and not PlayerBody.candidates(scene).is_empty()
	return _seen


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
