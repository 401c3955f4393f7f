## Finds what a game calls the state of its player: an enum, a node, an object, or else the animation that plays.
extends RefCounted

const Memory := preload("memory.gd")
const TITLES := ["state_name", "name", "title", "label", "id"]  # in which a state object may keep its name

static var _likely := RegEx.create_from_string("(?i)state|(^|_)(phase|mode|stance)$|^_?(current|active)(_(action|move|node))?$")
static var _unlikely := RegEx.create_from_string("(?i)prev|last|old|next|init|default|start|machine|manager|playback")

var _player: Node
var _holders: Array[Holder] = []  # the variables that may hold the state, the likeliest first
var _chosen: Holder
var _tree: AnimationTree
var _playback: AnimationNodeStateMachinePlayback  # of the tree's outermost state machine
var _animations: AnimationPlayer


## `given` is a variable of the player, or a node's path and its variable as in "Machine:current", or "".
func _init(player: Node, given: String) -> void:
	_player = player
	if given:
		var steps := Array(given.split(":"))
		var node := player.get_node_or_null(steps.pop_front()) if steps.size() > 1 else player
		_chosen = Holder.new(node, steps) if node and steps[0] in node else null
		return
	for node: Node in [player] + player.find_children("*", "", true, false):
		if not (node is CanvasItem or node is CanvasLayer or node is Camera3D):  # Their modes are not the player's.
			_add_holders(node, node, [])
		if node is AnimationTree and node.active and _tree == null:
			_tree = node
			_playback = _playback_of(node)
		if node is AnimationPlayer and _count_of(node) > _count_of(_animations):
			_animations = node
	var named_states := _holders.filter(func(holder: Holder) -> bool: return holder.says_state())
	_holders.assign(named_states + _holders.filter(func(holder: Holder) -> bool: return not holder.says_state()))


## Returns whether a variable holds the state.
func has_holder() -> bool:
	return _chosen != null


## Returns the name of the present state, or "" if the game has none just now.
func state() -> String:
	if _chosen == null:
		for holder in _holders:
			if _name_in(holder, true):
				_chosen = holder
				break
	return _name_in(_chosen, false) if _chosen else _animation()


## Returns the name of the value of an enum's variable, or "" if the variable is no enum.
static func enum_name(object: Object, variable: String, value: int) -> String:
	var script: Script = object.get_script()
	var constants := {}
	var base := script
	while base:
		constants.merge(base.get_script_constant_map())
		base = base.get_base_script()
	for property: Dictionary in script.get_script_property_list() if script else []:
		if property.name != variable:
			continue
		var type := String(property.class_name).rsplit(".", true, 1)
		var members: Variant = constants.get(type[-1])
		if members == null and type.size() > 1:
			members = _constants_of(type[0]).get(type[1])
		if members == null and variable.containsn("state"):  # The variable has no type.
			members = _state_enum_among(constants)
		if members is Dictionary and members.find_key(value) != null:
			return str(members.find_key(value))
	return ""


## Returns the constants of a script that is known by its path, its class or its name as an autoload.
static func _constants_of(owner: String) -> Dictionary:
	var path := owner.trim_prefix("\"").trim_suffix("\"")
	for entry: Dictionary in ProjectSettings.get_global_class_list():
		if entry["class"] == owner:
			path = entry.path
	var is_script := path.ends_with(".gd") and ResourceLoader.exists(path)
	return load(path).get_script_constant_map() if is_script else {}


static func _state_enum_among(constants: Dictionary) -> Variant:
	for name: String in constants:
		if name.containsn("state") and constants[name] is Dictionary:
			return constants[name]
	return null


static func _playback_of(tree: AnimationTree) -> AnimationNodeStateMachinePlayback:
	var outermost := ""
	for property: Dictionary in tree.get_property_list():
		var path: String = property.name
		if path.ends_with("/playback") and (outermost.is_empty() or path.count("/") < outermost.count("/")):
			outermost = path
	return tree.get(outermost) if outermost else null


static func _is_exported(object: Object, variable: String) -> bool:
	for property: Dictionary in object.get_property_list():
		if property.name == variable:
			return property.usage & PROPERTY_USAGE_EDITOR != 0
	return false


static func _count_of(animations: AnimationPlayer) -> int:
	return animations.get_animation_list().size() if animations else 0


## Adds the likely variables of an object, and those of any state machine that it holds which is not a node.
func _add_holders(node: Node, object: Object, steps: Array) -> void:
	for name in Memory.variables_of(object):
		var value: Variant = object.get(name)
		if _likely.search(name) and not _unlikely.search(name):
			var is_setting := not name.containsn("state") and _is_exported(object, name)
			if not is_setting:
				_holders.append(Holder.new(node, steps + [name]))
		elif steps.is_empty() and typeof(value) == TYPE_OBJECT and is_instance_valid(value) and value is RefCounted:
			_add_holders(node, value, [name])


## Returns the name of what a variable holds. While `is_on_trial`, what is unlikely to be a state has none.
func _name_in(holder: Holder, is_on_trial: bool) -> String:
	var owner := holder.owner()
	var value: Variant = owner.get(holder.steps[-1]) if owner else null
	if value is int:
		if not holder.enum_names.has(value):
			holder.enum_names[value] = enum_name(owner, holder.steps[-1], value)
		return holder.enum_names[value] if is_on_trial or holder.enum_names[value] else str(value)
	if value is String or value is StringName:
		return str(value) if holder.says_state() or not is_on_trial else ""
	if typeof(value) != TYPE_OBJECT or not is_instance_valid(value):
		return ""
	if value is Node:
		var is_plain: bool = value.get_class() in ["Node", "Node3D"] and _player.is_ancestor_of(value)
		return str(value.name) if is_plain or not is_on_trial else ""
	return _name_of_object(value)


static func _name_of_object(object: Object) -> String:
	var script: Script = object.get_script()
	if script == null:
		return ""
	for title: String in TITLES:
		if object.get(title) is String or object.get(title) is StringName:
			return str(object.get(title))
	if script.get_global_name():
		return script.get_global_name()
	return script.resource_path.get_file().get_basename()


func _animation() -> String:
	if is_instance_valid(_tree):
		return str(_playback.get_current_node()) if _playback else ""
	return str(_animations.current_animation) if is_instance_valid(_animations) else ""


## A variable of a node, or of an object that the node holds.
class Holder:
	var node: Variant
	var steps: Array
	var enum_names := {}  # by their values, as they have been met

	func _init(top: Node, variables: Array) -> void:
		node = top
		steps = variables

	func says_state() -> bool:
		return steps[-1].containsn("state")

	func owner() -> Object:
		var object: Variant = node
		for step: String in steps.slice(0, -1):
			object = object.get(step) if is_instance_valid(object) else null
		return object if is_instance_valid(object) else null
