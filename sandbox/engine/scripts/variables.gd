## The variables of a player's scripts: those that may be watched, and those that it exports for tuning.
extends RefCounted

const Memory := preload("memory.gd")
const MOST_WATCHED := 150
const LONGEST_TEXT := 60
const SHOWN_TYPES := [TYPE_BOOL, TYPE_INT, TYPE_FLOAT, TYPE_STRING, TYPE_STRING_NAME, TYPE_VECTOR2, TYPE_VECTOR3]
const TUNED_TYPES := [TYPE_BOOL, TYPE_INT, TYPE_FLOAT]

var _player: Node
var _watched: Array[Dictionary] = []


func _init(player: Node) -> void:
	_player = player
	for node in _scripted_nodes():
		for name in Memory.variables_of(node):
			if typeof(node.get(name)) in SHOWN_TYPES and _watched.size() < MOST_WATCHED:
				_watched.append({"label": _label_of(node, name), "node": node, "name": name, "last_value": null})


## Returns the text of each variable that has changed since the last call, by its label.
func changes() -> Dictionary:
	var texts := {}
	for item in _watched:
		var value: Variant = item.node.get(item.name) if is_instance_valid(item.node) else null
		if typeof(value) in SHOWN_TYPES and not is_same(value, item.last_value):
			item.last_value = value
			texts[item.label] = _text_of(value)
	return texts


## Returns the exported numbers and switches, each with what it takes to find it again as a level starts.
func exported() -> Array:
	var values := []
	for node in _scripted_nodes():
		for property: Dictionary in node.get_property_list():
			var usage: int = property.usage
			var value: Variant = node.get(property.name)
			var is_exported := usage & PROPERTY_USAGE_SCRIPT_VARIABLE and usage & PROPERTY_USAGE_EDITOR
			if is_exported and typeof(value) in TUNED_TYPES and is_finite(float(value)):
				var script: String = node.get_script().resource_path
				values.append({"label": _label_of(node, property.name), "script": script, "name": property.name, "value": value})
	return values


func _scripted_nodes() -> Array:
	return ([_player] + _player.find_children("*", "", true, false)).filter(func(node: Node) -> bool: return node.get_script() != null)


func _label_of(node: Node, name: String) -> String:
	return name if node == _player else "%s.%s" % [node.name, name]


static func _text_of(value: Variant) -> String:
	if value is float:
		return "%.3f" % value
	if value is Vector2:
		return "%.2f, %.2f" % [value.x, value.y]
	if value is Vector3:
		return "%.2f, %.2f, %.2f" % [value.x, value.y, value.z]
	return str(value).left(LONGEST_TEXT)
