## Saves and restores what nodes remember, and lists what the game's scripts keep.
extends RefCounted

const DEEPEST := 3  # levels of dictionaries, arrays and objects that a ledger opens
const LONGEST := 200  # items of one of them that it lists

static var _variables := {}  # the names of each script's variables


## Returns the transforms, velocities, timers and script variables of a node and of all under it.
static func save(top: Node) -> Array[Saved]:
	var saved: Array[Saved] = []
	var seen := {}
	for node: Node in [top] + top.find_children("*", "", true, false):
		_save_object(node, saved, seen)
	return saved


## Returns only the script variables of some nodes.
static func save_variables(nodes: Array) -> Array[Saved]:
	var saved: Array[Saved] = []
	var seen := {}
	for node: Node in nodes:
		_save_variables(node, saved, seen)
	return saved


## Puts back what was saved, except for the variables with the given names.
static func restore(saved: Array[Saved], skipped_names := {}) -> void:
	for item in saved:
		if not is_instance_valid(item.object) or skipped_names.has(item.name):
			continue
		if item.is_object and not is_instance_valid(item.value):
			continue
		if item.object is Timer and item.name == "time_left":
			_restore_timer(item.object, item.value)
		elif not is_same(item.object.get(item.name), item.value):
			item.object.set(item.name, _copy(item.value))


## Adds each plain value that a node's script holds to a ledger, under a key such as "Game:score".
static func add_to_ledger(node: Node, label: String, ledger: Dictionary) -> void:
	for name in variables_of(node):
		_add_value(node.get(name), label + ":" + name, ledger, DEEPEST)


## Returns the names of the variables of an object's script.
static func variables_of(object: Object) -> PackedStringArray:
	var script: Script = object.get_script()
	if script == null:
		return PackedStringArray()
	if not _variables.has(script):
		var names := PackedStringArray()
		for property: Dictionary in script.get_script_property_list():
			if property.usage & PROPERTY_USAGE_SCRIPT_VARIABLE:
				names.append(property.name)
		_variables[script] = names
	return _variables[script]


static func _add_value(value: Variant, key: String, ledger: Dictionary, depth: int) -> void:
	if typeof(value) == TYPE_OBJECT:
		if is_instance_valid(value):
			_add_object(value, key, ledger, depth)
	elif value is bool or value is int or value is String or (value is float and is_finite(value)):
		ledger[key] = value
	elif value is Vector3 or value is Transform3D:
		var point: Vector3 = value if value is Vector3 else value.origin
		if point.is_finite():
			ledger[key] = [point.x, point.y, point.z]
	elif value is Array:
		ledger[key + "/size"] = value.size() - value.filter(_is_sound).size()
	elif value is Dictionary and depth > 0:
		for name: Variant in value.keys().slice(0, LONGEST):
			_add_value(value[name], key + "/" + str(name), ledger, depth - 1)


## A pool of voices or a queue of sounds changes with whatever makes a noise, and so counts nothing.
static func _is_sound(value: Variant) -> bool:
	if value is String:
		return value.get_extension() in ["ogg", "wav", "mp3"]
	if typeof(value) != TYPE_OBJECT or not is_instance_valid(value):
		return false
	return value.get_class().begins_with("AudioStream")


## A node in the world stands for its place, since that is how a game remembers a checkpoint.
static func _add_object(object: Object, key: String, ledger: Dictionary, depth: int) -> void:
	if object is Node3D and object.is_inside_tree():
		ledger[key] = {"node": str(object.name), "at": _row(object.global_position)}
	elif object is RefCounted and depth > 0:
		for name in variables_of(object):
			_add_value(object.get(name), key + "/" + name, ledger, depth - 1)


static func _row(point: Vector3) -> Array:
	return [point.x, point.y, point.z]


static func _save_object(node: Node, saved: Array[Saved], seen: Dictionary) -> void:
	var names := []
	if node is Node3D:
		names.append("transform")
	if node is CharacterBody3D:
		names.append("velocity")
	if node is RigidBody3D:
		names.append_array(["linear_velocity", "angular_velocity"])
	if node is CollisionShape3D:
		names.append("disabled")
	if node is Timer:
		names.append("time_left")
	for name: String in names:
		saved.append(Saved.new(node, name, node.get(name)))
	_save_variables(node, saved, seen)


static func _save_variables(object: Object, saved: Array[Saved], seen: Dictionary) -> void:
	if seen.has(object):
		return
	seen[object] = true
	for name in variables_of(object):
		var value: Variant = object.get(name)
		saved.append(Saved.new(object, name, _copy(value)))
		if typeof(value) == TYPE_OBJECT and is_instance_valid(value) and value is RefCounted:
			_save_variables(value, saved, seen)


static func _copy(value: Variant) -> Variant:
	if typeof(value) == TYPE_ARRAY or typeof(value) == TYPE_DICTIONARY:
		return value.duplicate(true)
	return value


static func _restore_timer(timer: Timer, time_left: float) -> void:
	var wait_time := timer.wait_time
	timer.stop()
	if time_left > 0:
		timer.start(time_left)
	timer.wait_time = wait_time


## One value of one object.
class Saved:
	var object: Variant
	var name: String
	var value: Variant
	var is_object: bool

	func _init(owner: Object, property: String, saved_value: Variant) -> void:
		object = owner
		name = property
		value = saved_value
		is_object = typeof(saved_value) == TYPE_OBJECT and is_instance_valid(saved_value)
