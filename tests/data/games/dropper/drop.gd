## Drops a real CharacterBody3D at each of some points of a scene, and writes the height at which it comes to stand.
## Usage: godot --headless --path PROJECT --fixed-fps 60 -s drop.gd -- SCENE POINTS.json HEIGHTS.json
extends SceneTree

const RADIUS := 0.4
const HEIGHT := 1.8
const STEP := 0.05  # metres of each move
const DEPTH := 16.0  # metres under its point at which it has found no floor


func _initialize() -> void:
	var words := OS.get_cmdline_user_args()
	change_scene_to_file(words[0])
	var collider := CollisionShape3D.new()
	collider.shape = CapsuleShape3D.new()
	collider.shape.radius = RADIUS
	collider.shape.height = HEIGHT
	collider.position.y = HEIGHT / 2
	var body := CharacterBody3D.new()
	body.floor_max_angle = deg_to_rad(85)
	body.add_child(collider)
	root.add_child(body)
	for i in 5:
		await physics_frame
	var heights := []
	for point: Array in JSON.parse_string(FileAccess.get_file_as_string(words[1])):
		heights.append(_drop(body, Vector3(point[0], point[1], point[2])))
	FileAccess.open(words[2], FileAccess.WRITE).store_string(JSON.stringify(heights))
	quit()


func _drop(body: CharacterBody3D, start: Vector3) -> Variant:
	body.global_position = start
	var still_moves := 0
	for i in roundi(DEPTH / STEP):
		var height_before := body.global_position.y
		body.velocity = Vector3.DOWN * STEP * Engine.physics_ticks_per_second
		body.move_and_slide()
		still_moves = still_moves + 1 if absf(height_before - body.global_position.y) < STEP / 5 else 0
		if still_moves == 3:
			return body.global_position.y
	return null
