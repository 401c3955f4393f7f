## Plays a proof's input blindly, from a fresh start.
## Usage: godot --headless --path PROJECT --fixed-fps 60 -s replay.gd -- SCENE PROOF.json
extends SceneTree


func _initialize() -> void:
	var words := OS.get_cmdline_user_args()
	var proof: Dictionary = JSON.parse_string(FileAccess.get_file_as_string(words[1]))
	await process_frame
	seed(int(proof.seed))
	change_scene_to_file(words[0])
	await process_frame  # The scene's first frame is frame zero.
	for frame in int(proof.ready):
		await process_frame
	for run: Dictionary in proof.inputs:
		var strengths: Dictionary = run.get("actions", {})
		for action: String in InputMap.get_actions():
			if strengths.has(action):
				Input.action_press(action, strengths[action])
			elif Input.is_action_pressed(action):
				Input.action_release(action)
		for tick in int(run.ticks):
			await process_frame
	quit()
