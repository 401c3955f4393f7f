## One straight ledge. It is kept in the space of the node that carries it, and answers in the world's.
extends RefCounted

## The ledge's owner or, if it has none, the scene of ledges.
var carrier: Node3D
var is_owned := false
## The grips at which the baked places change, from the first to the last.
var grips := PackedVector3Array()
## For each grip, how much further out than usual the capsule hangs, to clear a bevel or trim.
var clearances := PackedFloat32Array()
## For each grip, where a climb ends: radii in from the ledge, and metres above it. It is INF if there is no room.
var landings := PackedVector2Array()
var local_out := Vector3.ZERO


func exists() -> bool:
	return is_instance_valid(carrier) and carrier.is_inside_tree()


func start() -> Vector3:
	return carrier.global_transform * grips[0]


func end() -> Vector3:
	return carrier.global_transform * grips[-1]


func length() -> float:
	return start().distance_to(end())


## The horizontal direction toward the drop, which is on the right as the ledge runs.
func out() -> Vector3:
	return (carrier.global_basis * local_out).slide(Vector3.UP).normalized()


## The point that is this many metres from the start.
func point(at: float) -> Vector3:
	return start().move_toward(end(), at)


## The metres from the start to the point that is nearest to another, as seen from above.
func nearest(to: Vector3) -> float:
	var run := (end() - start()).slide(Vector3.UP)
	if run.is_zero_approx():
		return 0.0
	return clampf((to - start()).dot(run) / run.length_squared(), 0, 1) * length()


func clearance(at: float) -> float:
	var after := _grip_after(at)
	return maxf(clearances[after - 1], clearances[after])


func landing(at: float) -> Vector2:
	var after := _grip_after(at)
	return landings[after - 1] if landings[after - 1].is_finite() else landings[after]


func _grip_after(at: float) -> int:
	var local := carrier.to_local(point(at)).distance_to(grips[0])
	var index := 1
	while index < grips.size() - 1 and grips[index].distance_to(grips[0]) < local:
		index += 1
	return index
