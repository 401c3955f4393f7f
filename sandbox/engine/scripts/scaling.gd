## Works out where a body's shapes really are, since neither physics engine honours every scale.
extends RefCounted

const SAME_SCALE := 1e-4  # Jolt's tolerance for a scale that is the same along two axes
const LEAST_SHEAR := 1e-6  # Jolt's tolerance for a scale that lines up with a turned shape


## A transform that is split as Jolt splits it. Any shear is lost, and a mirror makes all three scales negative.
class Split:
	var rigid: Transform3D
	var scale := Vector3.ONE

	func _init(place: Transform3D) -> void:
		rigid = Transform3D(Basis(), place.origin)
		var handedness := signf(place.basis.determinant())
		if handedness == 0.0:
			return
		var axes := place.basis.orthonormalized()
		scale = handedness * Vector3(axes.x.dot(place.basis.x), axes.y.dot(place.basis.y), axes.z.dot(place.basis.z))
		rigid.basis = axes * handedness


## Returns each shape's place in the world under Jolt, from its place in the body and its PhysicsServer3D.ShapeType.
static func under_jolt(body_place: Transform3D, places: Array[Transform3D], types: Array[int]) -> Array[Transform3D]:
	var parts: Array[Split] = []
	for index in places.size():
		var part := Split.new(places[index])
		part.scale = _allowed_scale(types[index], part.scale)
		parts.append(part)
	var body := Split.new(body_place)
	var scaled_body := body.rigid.scaled_local(_allowed_body_scale(body.scale, parts, types))
	var world_places: Array[Transform3D] = []
	for part in parts:
		world_places.append(scaled_body * part.rigid.scaled_local(part.scale))
	return world_places


## Returns each shape's place in the world under Godot Physics, which takes any transform as it is.
static func under_godot_physics(body_place: Transform3D, places: Array[Transform3D]) -> Array[Transform3D]:
	var world_places: Array[Transform3D] = []
	for place in places:
		world_places.append(body_place * place)
	return world_places


## Returns the scale that Jolt gives a shape: a round one stays round.
static func _allowed_scale(type: int, scale: Vector3) -> Vector3:
	if type == PhysicsServer3D.SHAPE_SPHERE or type == PhysicsServer3D.SHAPE_CAPSULE:
		return _averaged(scale)
	if type == PhysicsServer3D.SHAPE_CYLINDER:
		var across := (scale.x + scale.z) / 2
		return Vector3(across, scale.y, across)
	return scale


## Returns the scale that Jolt gives a whole body. It is averaged if it would shear a shape, or squash one of several.
static func _allowed_body_scale(scale: Vector3, parts: Array[Split], types: Array[int]) -> Vector3:
	if scale.distance_to(_averaged(scale)) < SAME_SCALE:
		return scale
	for index in parts.size():
		var turn := Basis(parts[index].rigid.basis.get_rotation_quaternion())
		var turned := turn.transposed() * Basis.from_scale(scale) * turn
		if maxf(absf(turned.x.y), maxf(absf(turned.x.z), absf(turned.y.z))) >= LEAST_SHEAR:
			return _averaged(scale)
		var wanted := _diagonal(turned) * parts[index].scale
		var allowed := _allowed_scale(types[index], wanted)
		if parts.size() == 1:
			return _diagonal(turn * Basis.from_scale(allowed / parts[index].scale) * turn.transposed())
		if allowed.distance_to(wanted) >= SAME_SCALE:
			return _averaged(scale)
	return scale


static func _averaged(scale: Vector3) -> Vector3:
	return Vector3.ONE * (scale.x + scale.y + scale.z) / 3


static func _diagonal(basis: Basis) -> Vector3:
	return Vector3(basis.x.x, basis.y.y, basis.z.z)
