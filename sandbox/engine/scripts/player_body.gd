## Finds the bodies that may be a scene's player, and measures one.
extends RefCounted

const INPUT_SCORE := 4
const NAME_SCORE := 3
const CAMERA_SCORE := 2
const HALF_SPACE := AABB(Vector3(-1000, -10, -1000), Vector3(2000, 10, 2000))  # stands for all that is under a plane


## Returns the bodies that may be the player, the likeliest first. Equals keep the order of the scene.
static func candidates(scene: Node) -> Array:
	var scores := {}
	for body: PhysicsBody3D in scene.find_children("*", "PhysicsBody3D", true, false):
		if body is CharacterBody3D or body is RigidBody3D:
			var score := _score(body)
			if score > 0 or (body is CharacterBody3D and body.get_script()):
				scores[body] = score
	var bodies := []
	for score in range(INPUT_SCORE + NAME_SCORE + CAMERA_SCORE, -1, -1):
		for body: PhysicsBody3D in scores:
			if scores[body] == score:
				bodies.append(body)
	return bodies


## Returns whether any body looks like a player by its scripts, its name or its camera.
static func has_likely_player(scene: Node) -> bool:
	return candidates(scene).any(func(body: PhysicsBody3D) -> bool: return _score(body) > 0)


## Returns whether a body reads the input, but has neither a player's name nor a camera, and is not the only one to.
static func is_one_of_many(body: PhysicsBody3D, scene: Node) -> bool:
	var scores := candidates(scene).map(_score)
	return _score(body) == INPUT_SCORE and scores.count(INPUT_SCORE) > 1


## Returns the files of the body's scripts that ask if the mouse is captured, which it never is without a window.
static func scripts_asking_for_mouse(body: PhysicsBody3D) -> Array:
	var pattern := RegEx.create_from_string("\\bInput\\.(get_mouse_mode\\(\\)|mouse_mode\\b(?!\\s*=[^=]))")
	var files := {}
	for node: Node in [body] + body.find_children("*", "", true, false):
		var script: Script = node.get_script()
		while script:
			if pattern.search(script.source_code):
				files[script.resource_path.get_slice("::", 0)] = true
			script = script.get_base_script()
	return files.keys()


## Returns the box round all the shapes of an area or a body, in its own space.
static func shapes_box(node: CollisionObject3D) -> AABB:
	var boxes: Array[AABB] = []
	for shape_owner in node.get_shape_owners():
		for index in node.shape_owner_get_shape_count(shape_owner):
			var shape := node.shape_owner_get_shape(shape_owner, index)
			var place := node.shape_owner_get_transform(shape_owner)
			if shape is WorldBoundaryShape3D:
				boxes.append(place * Transform3D(Basis(Quaternion(Vector3.UP, shape.plane.normal)), shape.plane.get_center()) * HALF_SPACE)
			else:
				boxes.append(_shape_bounds(shape, place))
	return _merged(boxes)


## Returns the box that the body fills, about its origin.
## A separation ray adds no width. One that reaches below the body holds it up, so the box goes down to its tip.
static func bounds(body: PhysicsBody3D) -> AABB:
	var body_scale := Transform3D(Basis.from_scale(body.global_basis.get_scale().abs()))
	var boxes: Array[AABB] = []
	var rays: Array[AABB] = []
	for shape_owner in body.get_shape_owners():
		if body.is_shape_owner_disabled(shape_owner):
			continue
		var place := body_scale * body.shape_owner_get_transform(shape_owner)
		for index in body.shape_owner_get_shape_count(shape_owner):
			var shape := body.shape_owner_get_shape(shape_owner, index)
			if shape is SeparationRayShape3D:
				var tip := place * Vector3(0, 0, shape.length)
				rays.append(AABB(place.origin, Vector3.ZERO).expand(tip))
			else:
				boxes.append(_shape_bounds(shape, place))
	if boxes.is_empty():
		return _merged(rays)
	var box := _merged(boxes)
	for ray in rays:
		if ray.position.y < box.position.y:
			box = box.expand(Vector3(box.position.x, ray.position.y, box.position.z))
	return box


static func _merged(boxes: Array[AABB]) -> AABB:
	if boxes.is_empty():
		return AABB()
	var whole := boxes[0]
	for box in boxes:
		whole = whole.merge(box)
	return whole


## Returns the box round a placed shape. A round shape is measured itself, since turning its box would widen it.
static func _shape_bounds(shape: Shape3D, place: Transform3D) -> AABB:
	if not (shape is SphereShape3D or shape is CapsuleShape3D or shape is CylinderShape3D):
		return place * shape.get_debug_mesh().get_aabb()
	var half_size := Vector3.ZERO
	for axis in 3:
		var direction := place.basis.transposed()[axis]
		if shape is SphereShape3D:
			half_size[axis] = shape.radius * direction.length()
		elif shape is CapsuleShape3D:
			half_size[axis] = shape.radius * direction.length() + (shape.height / 2 - shape.radius) * absf(direction.y)
		else:
			half_size[axis] = shape.radius * Vector2(direction.x, direction.z).length() + shape.height / 2 * absf(direction.y)
	return AABB(place.origin - half_size, 2 * half_size)


static func _score(body: PhysicsBody3D) -> int:
	var parts := [body] + body.find_children("*", "", true, false)
	var score := 0
	if parts.any(_reads_input):
		score += INPUT_SCORE
	if body.name.to_lower().contains("player") or body.is_in_group("player"):
		score += NAME_SCORE
	if not body.find_children("*", "Camera3D", true, false).is_empty():
		score += CAMERA_SCORE
	return score


static func _reads_input(node: Node) -> bool:
	var script: Script = node.get_script()
	while script and not script.source_code.contains("Input."):
		script = script.get_base_script()
	return script != null
