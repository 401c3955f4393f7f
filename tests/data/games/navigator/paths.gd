## Bakes a navigation mesh over some boxes, adds links.tscn, and asks an agent for a path between each two boxes.
## It prints the kinds of the links on each path, or null where the agent cannot get there.
extends SceneTree


func _initialize() -> void:
	var boxes: Array = JSON.parse_string(OS.get_cmdline_user_args()[0])
	var region := NavigationRegion3D.new()
	var tops := []
	for box: Array in boxes:
		var body := StaticBody3D.new()
		var collider := CollisionShape3D.new()
		collider.shape = BoxShape3D.new()
		collider.shape.size = Vector3(box[0][0], box[0][1], box[0][2])
		body.position = Vector3(box[1][0], box[1][1], box[1][2])
		body.add_child(collider)
		region.add_child(body)
		tops.append(body.position + Vector3.UP * box[0][1] / 2)
	var walker := Node3D.new()
	var agent := NavigationAgent3D.new()
	walker.add_child(agent)
	for node: Node in [region, walker, load("res://links.tscn").instantiate()]:
		root.add_child(node)
	await physics_frame
	region.navigation_mesh = NavigationMesh.new()
	region.bake_navigation_mesh(false)
	await create_timer(1.0).timeout

	var paths := {}
	for start in tops.size():
		for end in tops.size():
			walker.position = tops[start]
			agent.target_position = tops[end]
			await physics_frame
			agent.get_next_path_position()
			var owners := Array(agent.get_current_navigation_result().path_owner_ids).map(instance_from_id)
			var kinds := {}
			for link: Node in owners.filter(func(node: Node) -> bool: return node is NavigationLink3D):
				kinds[link] = link.get_meta("kind")
			paths["%d to %d" % [start, end]] = kinds.values() if agent.is_target_reachable() else null
	print(JSON.stringify(paths))
	quit()
