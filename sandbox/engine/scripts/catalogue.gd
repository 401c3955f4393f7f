## Says what a scene holds, so that levels can be told from menus, props and base scenes.
extends RefCounted

const Stage := preload("stage.gd")
const PlayerBody := preload("player_body.gd")

var _stage: Stage


func _init(stage: Stage) -> void:
	_stage = stage


## Answers with the paths of the project's main scene and of its autoloads.
func describe_project(_request: Dictionary) -> Dictionary:
	var autoloads := _stage.autoloads().map(func(node: Node) -> String: return node.scene_file_path)
	return {"main": _path_of(ProjectSettings.get_setting("application/run/main_scene", "")), "autoloads": autoloads}


## Describes a scene as its file has it, without starting it.
func describe_file(request: Dictionary) -> Dictionary:
	var answer := {"needs": Array(ResourceLoader.get_dependencies(request.scene)).map(_dependency_path)}
	var packed := load(request.scene) as PackedScene
	var root := packed.instantiate() if packed else null
	if root == null:
		return answer.merged({"is_broken": true})
	answer.merge(_describe(root))
	var base := packed.get_state().get_node_instance(0)
	while base:
		answer.parts.append(base.resource_path)
		base = base.get_state().get_node_instance(0)
	root.free()
	return answer


## Describes the scene that is running, with whatever its scripts have added.
func describe_running(_request: Dictionary) -> Dictionary:
	return _describe(_stage.scene)


static func _describe(root: Node) -> Dictionary:
	var nodes := root.find_children("*", "", true, false)
	var has_buttons := nodes.any(_is_shown_button)
	var player: Node = PlayerBody.candidates(root).front() if PlayerBody.has_likely_player(root) else null
	if player and has_buttons and PlayerBody.is_one_of_many(player, root):  # It is a prop in the backdrop of a menu.
		player = null
	var ground := nodes.filter(_is_ground)
	if player:
		ground = ground.filter(func(node: Node) -> bool: return not player.is_ancestor_of(node))
	var instances := nodes.filter(func(node: Node) -> bool: return not node.scene_file_path.is_empty())
	return {
		"has_player": player != null,
		"has_ground": not ground.is_empty() or _is_ground(root),
		"is_one_body": root is CollisionObject3D or root.is_class("CSGShape3D"),
		"has_buttons": has_buttons,
		"parts": instances.map(func(node: Node) -> String: return node.scene_file_path),
		"sole_part": _sole_holder(instances, nodes.filter(_collides)),
	}


## Returns the file of the instance that holds all these nodes, or "" if none does.
static func _sole_holder(instances: Array, nodes: Array) -> String:
	for instance: Node in instances:
		if nodes and nodes.all(instance.is_ancestor_of):
			return instance.scene_file_path
	return ""


static func _is_ground(node: Node) -> bool:
	return node is StaticBody3D or node.is_class("GridMap") or (node.is_class("CSGShape3D") and node.use_collision)


static func _collides(node: Node) -> bool:
	return node is CollisionObject3D or _is_ground(node)


static func _is_shown_button(node: Node) -> bool:
	if not node is BaseButton:
		return false
	while node and node.get("visible") != false:
		node = node.get_parent()
	return node == null


## A dependency is a path, or else a uid and a path with "::" between them.
static func _dependency_path(dependency: String) -> String:
	var parts := dependency.split("::")
	var path := _path_of(parts[0])
	return path if path else parts[-1]


## Returns the path that a uid stands for, or "" if it is unknown. A path stands for itself.
static func _path_of(name: String) -> String:
	if not name.begins_with("uid://"):
		return name
	var id := ResourceUID.text_to_id(name)
	return ResourceUID.get_id_path(id) if ResourceUID.has_id(id) else ""
