## The whole level is built as the scene starts.
extends Node3D


func _ready() -> void:
	_add(StaticBody3D.new(), "Start", Vector3(0, -0.5, 0), Vector3(6, 1, 6))
	_add(StaticBody3D.new(), "Tower", Vector3(0, 0.4, -7), Vector3(4, 3, 4))
	_add(StaticBody3D.new(), "Curtain", Vector3(0, 2, -2), Vector3(9, 9, 0.2)).collision_layer = 2
	var gem: Area3D = _add(Area3D.new(), "Gemma", Vector3(0, 2.5, -7), Vector3.ONE * 0.6)
	gem.body_entered.connect(func(body: Node) -> void: if body == $Blob: gem.queue_free())
	var pit: Area3D = _add(Area3D.new(), "Fondo", Vector3(0, -12, 0), Vector3(90, 4, 90))
	pit.body_entered.connect(func(_body: Node) -> void: get_tree().reload_current_scene.call_deferred())


func _add(node: CollisionObject3D, called: String, at: Vector3, size: Vector3) -> CollisionObject3D:
	var holder := CollisionShape3D.new()
	holder.shape = BoxShape3D.new()
	holder.shape.size = size
	node.name = called
	node.position = at
	node.collision_layer = 4
	node.add_child(holder)
	add_child(node)
	return node
