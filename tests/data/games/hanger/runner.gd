## Drops a plain character into each scene of a list, holds the listed controls, and writes where it was on each tick.
## Usage: godot --headless --fixed-fps 60 -s runner.gd -- RUNS.json TRACES.json
extends SceneTree

const Grabber := preload("res://addons/ledgelab/ledge_grabber.gd")


func _initialize() -> void:
	var words := OS.get_cmdline_user_args()
	var traces := []
	for run: Dictionary in JSON.parse_string(FileAccess.get_file_as_string(words[0])):
		traces.append(await _play(run))
	FileAccess.open(words[1], FileAccess.WRITE).store_string(JSON.stringify(traces))
	quit()


func _play(run: Dictionary) -> Array:
	var level: Node3D = load(run.scene).instantiate()
	level.add_child(load(run.ledges).instantiate())
	var body := CharacterBody3D.new()
	var holder := CollisionShape3D.new()
	var grabber := Grabber.new()
	holder.shape = CapsuleShape3D.new()
	holder.shape.radius = 0.3
	holder.shape.height = 1.8
	holder.position.y = 0.9
	grabber.draw_ledges = run.get("draws", false)
	body.add_child(holder)
	body.add_child(grabber)
	body.position = Vector3(run.start[0], run.start[1], run.start[2])
	level.add_child(body)
	root.add_child(level)
	await physics_frame
	var trace := []
	for row: Array in run.controls:
		await physics_frame
		for change: Array in row.slice(4):
			level.get_node(change[0]).callv(change[1], change.slice(2).map(str_to_var))
		var wish := Vector3(row[0], 0, row[1])
		var began := Time.get_ticks_usec()
		var holds := grabber.update(1.0 / 60, wish, row[2], row[3])
		var took := Time.get_ticks_usec() - began
		if not holds:
			body.velocity = wish * 1.8 + Vector3.UP * (body.velocity.y - 25.0 / 60)
			body.move_and_slide()
		trace.append([body.position.x, body.position.y, body.position.z, Grabber.State.keys()[grabber.state], took])
	level.free()
	return trace
