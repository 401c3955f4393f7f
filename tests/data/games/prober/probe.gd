## Prints the height of the floor at each place in places.json, and where each mover is after so many frames.
extends SceneTree


func _init() -> void:
	var request: Dictionary = JSON.parse_string(FileAccess.get_file_as_string("res://places.json"))
	var level: Node3D = load(request.scene).instantiate()
	root.add_child.call_deferred(level)
	await level.ready
	await physics_frame
	var space := level.get_world_3d().direct_space_state
	var heights := []
	for place: Array in request.places:
		var top := Vector3(place[0], place[1], place[2])
		var ray := PhysicsRayQueryParameters3D.create(top, top + Vector3.DOWN * 100)
		ray.exclude = level.find_children("*", "CharacterBody3D", true, false).map(func(body: Node) -> RID: return body.get_rid())
		var hit := space.intersect_ray(ray)
		heights.append(hit.position.y if hit else null)
	for frame: int in request.frames:
		await physics_frame
	var movers := []
	for body: Node3D in level.find_children("*", "AnimatableBody3D"):
		movers.append([body.position.x, body.position.y, body.position.z])
	print(JSON.stringify({"engine": space.get_class(), "heights": heights, "movers": movers}))
	quit()
