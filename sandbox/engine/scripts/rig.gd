## What a search or an experiment may do and a proof may not: build test ground, move the player, hold things still.
extends RefCounted

const Stage := preload("stage.gd")
const Hands := preload("hands.gd")
const Things := preload("things.gd")
const Lookout := preload("lookout.gd")
const Memory := preload("memory.gd")
const DROP := 0.04  # metres above the ground at which the player is put
const LONGEST_DROP := 1.5  # metres, after which there is taken to be no ground there yet
const LEDGE_GROUP := &"ledgelab_ledges"
const DUCK_TIME := 0.3  # seconds
const LONGEST_REST := 1.0  # seconds

var _stage: Stage
var _hands: Hands
var _things: Things
var _lookout: Lookout
var _props := {}  # the bodies that were built, by name
var _rest: Array[Memory.Saved] = []  # the player, standing still
var _rest_foot := Vector3.ZERO
var _autoloads: Array[Memory.Saved] = []
var _kept_names := {}  # of the player's variables that are never put back, such as its count of keys


func _init(stage: Stage, hands: Hands, things: Things, lookout: Lookout) -> void:
	_stage = stage
	_hands = hands
	_things = things
	_lookout = lookout


## Builds boxes in the player's world, in place of those of the same name. Each is a size, a place and a tilt about Z.
func build(request: Dictionary) -> Dictionary:
	if is_instance_valid(_props.get(request.name)):
		_retire(_props[request.name])
		_props.erase(request.name)
	if request.boxes.is_empty():
		return {}
	var body := StaticBody3D.new()
	body.collision_layer = _stage.player_mask
	for box: Array in request.boxes:
		var collider := CollisionShape3D.new()
		collider.shape = BoxShape3D.new()
		collider.shape.size = Stage.vector(box[0])
		collider.transform = Transform3D(Basis(Vector3.BACK, box[2]), Stage.vector(box[1]))
		body.add_child(collider)
	# An internal child is not among the children that the game counts and looks through.
	_stage.player.get_viewport().add_child(body, false, Node.INTERNAL_MODE_FRONT)
	_props[request.name] = body
	return {}


## Adds a ledge of the add-on's form to the test ground, if the game has baked any of its own.
func add_ledge(request: Dictionary) -> Dictionary:
	var baked := _stage.tree.get_first_node_in_group(LEDGE_GROUP)
	if baked == null or not baked.has_meta(&"character"):
		return {"is_added": false}
	var character: Dictionary = baked.get_meta(&"character")
	var grips := PackedVector3Array([Stage.vector(request.start), Stage.vector(request.end)])
	var outward: Vector3 = (grips[1] - grips[0]).cross(Vector3.UP).normalized() * (character.radius + 0.01)
	var chain := Path3D.new()
	chain.set_meta(&"grip_edges", PackedInt32Array([0, 0]))
	chain.set_meta(&"grips", grips)
	chain.set_meta(&"hang", PackedVector3Array([grips[0] + outward, grips[1] + outward]))
	chain.set_meta(&"stand", [grips[0] - 1.2 * outward, grips[1] - 1.2 * outward])
	var ledges := Node3D.new()
	ledges.set_meta(&"character", character)
	ledges.add_child(chain)
	chain.owner = ledges
	ledges.add_to_group(LEDGE_GROUP)
	_props.ground.add_child(ledges)
	return {"is_added": true}


## Saves the player as it stands, for `place`.
func save_rest(request: Dictionary) -> Dictionary:
	_rest = Memory.save(_stage.player)
	_rest_foot = _stage.foot()
	_autoloads = Memory.save_variables(_stage.autoloads())
	_kept_names = {}
	for name: String in request.kept_names:
		_kept_names[name] = true
	return {}


## Stands the player at an anchor. It may first restore the player, or the autoloads too, to what `save_rest` saved.
func place(request: Dictionary) -> Dictionary:
	_hands.hold({})
	await _stage.step()  # The game sees its buttons let go.
	if _stage.ending():
		return {"ending": await _stage.settled_ending()}
	if request.restores != "nothing":
		Memory.restore(_rest, _kept_names)
	if request.restores == "all":
		Memory.restore(_autoloads)
	if _hands.duck:
		await _duck_for(_things.locate(request.anchor))
	for attempt in 2:  # A game that keeps a velocity of its own slides away from the first.
		put(_things.locate(request.anchor) + Vector3.UP * DROP)
		await _come_to_rest()
		if _stage.ending() or _stage.foot().distance_to(_things.locate(request.anchor)) < 0.2:
			break
	if not _stage.ending():
		_lookout.reset()
	return {"ending": await _stage.settled_ending()}


## Plays runs of input. Each row of the answer is the foot, whether it stands, and the yaws of the camera and the body.
func play(request: Dictionary) -> Dictionary:
	var rows := []
	for run: Dictionary in request.runs:
		for tick in int(run.ticks):
			if _stage.ending() or (run.until_airborne and not _stage.is_grounded()):
				break
			var yaws := [_stage.yaw_of("camera"), _stage.yaw_of("player")]
			rows.append(Stage.row(_stage.foot()) + [int(_stage.is_grounded())] + yaws)
			_hands.steer(Stage.vector(run.move), run.buttons, Vector2(run.mouse, 0))
			await _stage.step()
	_hands.hold({})
	_hands.take_log()
	return {"rows": rows, "ending": await _stage.settled_ending(), "frame": _stage.frame}


## Makes a search quick and repeatable. Muted areas tell the game nothing, and frozen things also stop.
## Removed things are taken out of the physics, and others only pause the animation that they are playing.
func hold_still(request: Dictionary) -> Dictionary:
	for index: int in request.muted:
		if _things.is_present(index):
			_things.colliders[index].set_block_signals(true)
	for index: int in request.frozen:
		if _things.is_present(index):
			for node: Node in [_things.wholes[index]] + _things.wholes[index].find_children("*", "", true, false):
				node.set_process(false)
				node.set_physics_process(false)
				if node is AnimationMixer:
					node.active = false
	for index: int in request.removed:
		if _things.is_present(index):
			_things.wholes[index].process_mode = Node.PROCESS_MODE_DISABLED
	for index: int in request.animation_paused:
		if _things.is_present(index):
			for animations: AnimationPlayer in _things.wholes[index].find_children("*", "AnimationPlayer", true, false):
				animations.pause()
	for type: String in ["CPUParticles3D", "GPUParticles3D"]:
		for particles: Node in _stage.scene.find_children("*", type, true, false):
			particles.process_mode = Node.PROCESS_MODE_DISABLED
	return {}


## Answers with the position of each solid body, by its index.
func list_solids(_request: Dictionary) -> Dictionary:
	var places := _things.solid_places()
	for index: int in places:
		places[index] = Stage.row(places[index])
	return {"places": places}


## Moves the player's foot to a point and stops it, along with a camera that would otherwise trail behind.
func put(foot: Vector3) -> void:
	if not _stage.is_alive():
		return
	var offset := foot - _stage.foot()
	var camera := _stage.camera()
	if camera and camera.top_level:
		camera.global_position += offset
	_stage.player.global_position += offset
	if _stage.player is RigidBody3D:
		_stage.player.linear_velocity = Vector3.ZERO
		_stage.player.angular_velocity = Vector3.ZERO
	else:
		_stage.player.velocity = Vector3.ZERO


## Takes test ground away. It is freed only later, since a ray of the game may still hold it as its collider.
func _retire(body: StaticBody3D) -> void:
	body.collision_layer = 0
	body.collision_mask = 0
	for child in body.get_children():
		if child.is_in_group(LEDGE_GROUP):
			child.remove_from_group(LEDGE_GROUP)
	_stage.tree.create_timer(LONGEST_REST, false).timeout.connect(body.queue_free)


## Has the player duck before it is put under a low roof. Many can do that only while they stand on something.
func _duck_for(foot: Vector3) -> void:
	await _stage.tree.physics_frame
	var is_low := _stage.is_alive() and _stage.has_low_roof(foot)
	await _stage.step()
	if not is_low or _stage.ending():
		return
	put(_rest_foot)
	_hands.hold({_hands.duck: 1.0})
	for tick in int(DUCK_TIME * Engine.physics_ticks_per_second):
		await _stage.step()


func _come_to_rest() -> void:
	var standing_ticks := 0
	var start := _stage.foot()
	for tick in int(LONGEST_REST * Engine.physics_ticks_per_second):
		var before := _stage.foot()
		await _stage.step()
		if _stage.ending() or (_stage.foot().y < start.y - LONGEST_DROP and not _stage.is_grounded()):
			return
		var is_still := absf(before.y - _stage.foot().y) < 0.002 or _stage.is_grounded()
		standing_ticks = standing_ticks + 1 if is_still else 0
		if standing_ticks > 4 and (tick > 15 or before.distance_to(_stage.foot()) < 0.001):
			return
