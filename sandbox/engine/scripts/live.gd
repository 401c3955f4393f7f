## Plays the whole game a tick at a time, and reports all that the sandbox shows of it.
extends RefCounted

const Stage := preload("stage.gd")
const Hands := preload("hands.gd")
const Things := preload("things.gd")
const Lookout := preload("lookout.gd")
const PlayerBody := preload("player_body.gd")
const StateFinder := preload("state_finder.gd")
const Variables := preload("variables.gd")
const Ears := preload("ears.gd")
const MOST_CONTACTS := 6
const SLOWEST_EXIT := 10  # seconds after the touch of a finish, for which the screen is read
const DRIFT := 0.5  # metres that a collectable must move for that to be reported, since many bob up and down

var _stage: Stage
var _hands: Hands
var _things: Things
var _lookout: Lookout
var _ears: Ears
var _setup := {}  # the request that began the play
var _states: StateFinder
var _variables: Variables
var _paths := []  # of the level's areas and bodies, by their index
var _scene_id := 0  # of the instance of the level in which those were last looked for
var _taken := {}  # the paths of the collectables that the game has taken
var _props := {}  # the node of each prop, by its path
var _poses := {}  # that were last reported, by the same
var _shifts := {}  # the offset and the yaw by which each path has been moved
var _has_left := false  # The game has gone on to another scene or level.
var _finish_ticks_left := 0  # for which the screen is still to be read
var _is_playerless := false  # The level is starting again, or its player is about to be spawned again.


func _init(stage: Stage, hands: Hands, things: Things, lookout: Lookout) -> void:
	_stage = stage
	_hands = hands
	_things = things
	_lookout = lookout


## Starts to listen to a person at the window. It is called before the level starts.
func listen(_request: Dictionary) -> Dictionary:
	_ears = Ears.new()
	_stage.tree.root.add_child(_ears, false, Node.INTERNAL_MODE_BACK)
	return {}


## Begins a play of the level, which is ready. The answer is tick zero, with the input map and the exported values.
func begin(request: Dictionary) -> Dictionary:
	_setup = request
	_has_left = false
	_poses = {}
	_shifts = {}
	_taken = {}
	_paths = _things.take_census({}).paths
	_scene_id = _stage.scene.get_instance_id()
	_hands.take_log()
	_attach()
	if request.state and not _states.has_holder():
		return {"error": "godot.state names \"%s\", and the player has no such variable" % request.state}
	var answer := _report({"actions": {}, "mouse": [0, 0]}, "")
	answer.bindings = _bindings()
	answer.exported = _variables.exported()
	return answer


## Plays one tick, with the request's input or else with what a person at the window holds.
func tick(request: Dictionary) -> Dictionary:
	if _has_left:  # Ledgelab asked for this tick before it knew.
		return {}
	if _ears:
		request = _ears.take_input().merged({"move": [0, 0]})
		_ears.is_giving = true
	var move := Vector3(request.move[0], 0, request.move[1]).limit_length()
	if move and _stage.is_alive():
		_hands.steer(move, request.actions.keys())
	else:
		_hands.give(request.actions, Vector2(request.mouse[0], request.mouse[1]))
	if _ears:
		_ears.is_giving = false
	await _stage.step()
	var events := []
	if not _is_playerless:
		_lookout.look(events, 0)
	var noted_events := events.map(_noted)
	var ending := await _follow_ending()
	var answer := _report(_hands.take_log()[0], ending.kind)
	answer.ending = ending
	answer.events = noted_events
	_has_left = ending.kind in ["left", "swapped"]
	_finish_ticks_left -= 1
	if events.any(func(event: Dictionary) -> bool: return event.use == "finish"):
		_finish_ticks_left = SLOWEST_EXIT * Engine.physics_ticks_per_second
	answer.texts = _things.shown_texts().values() if _finish_ticks_left > 0 or ending.kind else []
	return answer


## Plays runs of input in a level that is ready, through any deaths. The answer is the foot after each tick.
func recite(request: Dictionary) -> Dictionary:
	begin({"targets": [], "props": [], "player": request.player, "forward": "", "state": "", "has_details": false})
	var trail := []
	var foot := Stage.row(_stage.foot())
	for run: Dictionary in request.runs:
		for count in int(run.ticks):
			var answer := await tick({"actions": run.actions, "mouse": run.mouse, "move": [0, 0]})
			if _has_left:
				return {"ending": answer.ending}
			if answer.has("player"):
				foot = answer.player.foot
			trail.append(foot)
	return {"trail": trail}


## Moves a body's node from where the scene has it. The answer is the node that was moved, and its own position.
func shift(request: Dictionary) -> Dictionary:
	var node := _movable_root(request.node)
	if node == null:
		return {"node": ""}
	var old: Dictionary = _shifts.get(request.node, {"offset": Vector3.ZERO, "yaw": 0.0})
	var new := {"offset": Stage.vector(request.offset), "yaw": deg_to_rad(request.yaw)}
	_shifts[request.node] = new
	_move(request.node, new.offset - old.offset, new.yaw - old.yaw)
	return {"node": _stage.path_of(node), "position": Stage.row(node.position), "rotation": Stage.row(node.rotation_degrees)}


## Returns the highest node that holds a shape and nothing else that is solid, such as the root of its instance.
func _movable_root(path: String) -> Node3D:
	var node := _stage.scene.get_node_or_null(path) as Node3D if _stage.is_running() else null
	while node and node.get_parent() is Node3D and node.get_parent() != _stage.scene:
		var solids := node.get_parent().find_children("*", "Node3D", true, false).filter(_is_solid_shape)
		var is_alone := solids.all(func(solid: Node) -> bool: return solid == node or node.is_ancestor_of(solid))
		var is_instance := node.scene_file_path.ends_with("scn")
		if is_instance or not is_alone or _is_solid_shape(node.get_parent()):
			break
		node = node.get_parent()
	return node


static func _is_solid_shape(node: Node) -> bool:
	var is_shape := node is CollisionShape3D or node is CollisionPolygon3D
	return (is_shape and node.get_parent() is PhysicsBody3D) or node.is_class("CSGShape3D") or node.is_class("GridMap")


## Moves the whole that a shape belongs to, and turns it about that shape.
func _move(path: String, offset: Vector3, yaw: float) -> void:
	var node := _movable_root(path)
	if node:
		var pivot: Vector3 = _stage.scene.get_node(path).global_position
		var turn := Transform3D(Basis(Vector3.UP, yaw), pivot + offset).translated_local(-pivot)
		node.global_transform = turn * node.global_transform


## Finds the things, the props and the state of the level and the player that are there now.
func _attach() -> void:
	_is_playerless = false
	if _stage.scene.get_instance_id() != _scene_id:
		_scene_id = _stage.scene.get_instance_id()
		_things.match_census(_paths)
		_taken = {}
	_lookout.watch({"targets": _setup.targets, "is_proving": true})
	_lookout.reset()
	for prop: Dictionary in _setup.props:
		_props[prop.node] = _stage.scene.get_node_or_null(prop.node)
	_states = StateFinder.new(_stage.player, _setup.state)
	_variables = Variables.new(_stage.player)
	if _ears:
		_ears.take_bindings()


## Returns how the play has been broken off, if it has. After a reload or a new spawn, the player is found again.
func _follow_ending() -> Dictionary:
	var kind := _stage.ending()
	if kind in ["", "paused"] and not _is_playerless:
		return {"kind": kind, "scene": ""}
	var scene := _stage.tree.current_scene
	if scene == null:
		_is_playerless = true
		return {"kind": "", "scene": ""}
	var ending := {"kind": "" if _is_playerless else "replaced", "scene": ""}
	if kind == "changed":
		ending = await _stage.settled_ending() if scene == _stage.scene else _stage.adopt(scene)
		if ending.kind != "reloaded":
			return ending
		_stage.note_level(null)
		for path: String in _shifts:
			_move(path, _shifts[path].offset, _shifts[path].yaw)
	_is_playerless = true
	if PlayerBody.has_likely_player(_stage.scene):
		_stage.choose_player({"player": _setup.player})
		_attach()
	return ending


func _noted(event: Dictionary) -> Dictionary:
	if event.kind == "take":
		_taken[_paths[event.index]] = true
	return {"kind": event.kind, "index": event.index}


func _report(input: Dictionary, ending: String) -> Dictionary:
	var answer := {"actions": input.actions, "mouse": input.mouse, "poses": _changed_poses() if ending != "left" else {}}
	if _is_playerless or not _stage.is_alive():
		return answer
	var player := _stage.player
	var velocity: Vector3 = player.linear_velocity if player is RigidBody3D else player.velocity
	var direction := _hands.direction_of(input.actions)
	answer.player = {
		"foot": Stage.row(_stage.foot()),
		"velocity": Stage.row(velocity),
		"is_grounded": _stage.is_grounded(),
		"state": _states.state() if _setup.has_details else "",
		"direction": [direction.x, direction.z],
		"forward": Stage.row(_hands.direction_of({_setup.forward: 1.0})),
		"contacts": _contacts(player) if _setup.has_details else [],
		"variables": _variables.changes() if _setup.has_details else {},
	}
	return answer


## Returns the floor's normal, and then the point and the normal of each contact, as one row of numbers.
func _contacts(player: PhysicsBody3D) -> Array:
	var collisions := []
	var floor_normal := Vector3.ZERO
	if player is CharacterBody3D:
		floor_normal = player.get_floor_normal() if player.is_on_floor() else Vector3.ZERO
		collisions = range(mini(player.get_slide_collision_count(), MOST_CONTACTS)).map(player.get_slide_collision)
	else:
		var below := KinematicCollision3D.new()
		if player.test_move(player.global_transform, Vector3.DOWN * Stage.TOUCHING, below):
			floor_normal = below.get_normal()
			collisions = [below]
	var row := Stage.row(floor_normal)
	for collision: KinematicCollision3D in collisions:
		row += Stage.row(collision.get_position()) + Stage.row(collision.get_normal())
	return row


## Returns the pose of each prop that has changed. That of one which has gone, or is no longer solid, is empty.
func _changed_poses() -> Dictionary:
	var changed := {}
	for prop: Dictionary in _setup.props:
		var pose := _pose_of(prop)
		var old: Variant = _poses.get(prop.node)
		var is_bobbing: bool = prop.kind == "collectable" and pose and old and Stage.vector(pose).distance_to(Stage.vector(old)) < DRIFT
		if pose != old and not is_bobbing:
			_poses[prop.node] = pose
			changed[prop.node] = pose
	return changed


func _pose_of(prop: Dictionary) -> Array:
	var node: Variant = _props[prop.node]
	if not is_instance_valid(node) or not node.is_inside_tree() or _taken.has(prop.node):
		return []
	if prop.kind == "platform" and Array(node.get_shape_owners()).all(node.is_shape_owner_disabled):
		return []
	var right: Vector3 = node.global_basis.x
	return Stage.row(node.global_position) + [rad_to_deg(atan2(-right.z, right.x))]


## Returns the keys, the pad's buttons and the pad's axes of each action.
static func _bindings() -> Dictionary:
	var bindings := {}
	for action in InputMap.get_actions():
		var bound := {"keys": [], "buttons": [], "axes": [], "deadzone": InputMap.action_get_deadzone(action)}
		for event in InputMap.action_get_events(action):
			if event is InputEventKey:
				bound["keys"].append(OS.get_keycode_string(event.physical_keycode if event.physical_keycode else event.keycode))
			elif event is InputEventJoypadButton:
				bound.buttons.append(event.button_index)
			elif event is InputEventJoypadMotion:
				bound.axes.append([event.axis, signf(event.axis_value)])
		bindings[action] = bound
	return bindings
