@tool
## Adds Ledgelab's commands to Project > Tools, and warns of ledges that are out of date.
extends EditorPlugin

const BAKE := "Bake Ledges"
const OPEN := "Open in Ledgelab"
const DEBUG := "Debug in Ledgelab"
const RECORD := "Record a run"
const VERIFY_LEVEL := "Verify this level"
const VERIFY_GAME := "Verify the game"
## The editor setting that names the program. It is the user's, so that no project can choose what is run.
const COMMAND := "ledgelab/command"
const RECORDINGS := "res://recordings"
const PAGE := "ledgelab-report.html"  # in the folder of the editor's own files for this project
const GROUP := &"ledgelab_ledges"
const SHAPING: Array[String] = ["tscn", "scn", "glb", "gltf", "blend", "fbx", "obj", "meshlib", "res"]

var _worker: Thread
var _edited_while_baking := false
var _verifier := -1  # the id of the process that is verifying, if there is one


func _enter_tree() -> void:
	var settings := EditorInterface.get_editor_settings()
	if not settings.has_setting(COMMAND):
		settings.set_setting(COMMAND, "ledgelab")
	add_tool_menu_item(BAKE, bake)
	add_tool_menu_item(OPEN, open)
	add_tool_menu_item(DEBUG, debug)
	add_tool_menu_item(RECORD, record)
	add_tool_menu_item(VERIFY_LEVEL, verify_level)
	add_tool_menu_item(VERIFY_GAME, verify_game)
	scene_changed.connect(_warn_if_stale.unbind(1))
	get_undo_redo().history_changed.connect(_note_edit)
	get_undo_redo().version_changed.connect(_note_edit)


func _exit_tree() -> void:
	remove_tool_menu_item(BAKE)
	remove_tool_menu_item(OPEN)
	remove_tool_menu_item(DEBUG)
	remove_tool_menu_item(RECORD)
	remove_tool_menu_item(VERIFY_LEVEL)
	remove_tool_menu_item(VERIFY_GAME)
	if _verifier >= 0:
		OS.kill(_verifier)
	if _worker:
		_worker.wait_to_finish()


## Godot calls this before it runs the game.
func _build() -> bool:
	_warn_if_stale()
	return true


## Writes the ledges beside the open scene. The first time, it also adds them to the scene.
func bake() -> void:
	var scene := "" if _worker else _saved_scene()
	if scene.is_empty():
		return
	if EditorInterface.get_edited_scene_root().is_in_group(GROUP):
		push_error("%s holds baked ledges. Open the level, and bake that." % scene)
		return
	_start_baking(scene)


func _start_baking(scene: String) -> void:
	# The bake carries over what is in the file, so edits that are only in the editor are saved first.
	if _is_open(ledges_of(scene)):
		EditorInterface.save_all_scenes()
	_edited_while_baking = false
	print("Ledgelab is baking the ledges of %s." % scene)
	var words := ["edges"] + _arguments(scene) + ["--engine", "--axes", "godot", "-o", ProjectSettings.globalize_path(ledges_of(scene))]
	var program := _program()
	_worker = Thread.new()
	_worker.start(func() -> void:
		var output := []
		var status := OS.execute(program, words, output, true)
		_on_baked.call_deferred(scene, status, "".join(output)))


func open() -> void:
	var scene := _saved_scene()
	if scene:
		_start(_arguments(scene) + ["--engine"])


## Opens the scene in the sandbox, with the game's own player.
func debug() -> void:
	var scene := _saved_scene()
	if scene:
		_start(_arguments(scene) + ["--live"])


## Starts the scene in a window, and writes what is played there to a new file in the project's `recordings` folder.
func record() -> void:
	var scene := _saved_scene()
	if scene.is_empty():
		return
	DirAccess.make_dir_recursive_absolute(RECORDINGS)
	var time := Time.get_datetime_string_from_system().replace(":", "").replace("T", "-")
	var file := RECORDINGS.path_join("%s-%s.json" % [scene.get_file().get_basename(), time])
	print("Ledgelab will write %s when you close the game's window." % file)
	_start(["record"] + _arguments(scene) + ["-o", ProjectSettings.globalize_path(file)])


func verify_level() -> void:
	var scene := _saved_scene()
	if scene:
		await _verify(scene)


func verify_game() -> void:
	EditorInterface.save_all_scenes()
	await _verify("res://")


## Verifies a scene or a folder in another process, and opens the page once that has ended.
func _verify(path: String) -> void:
	if _verifier >= 0:
		push_warning("Ledgelab is still verifying. Its page will open when it has ended.")
		return
	var page := ProjectSettings.globalize_path(EditorInterface.get_editor_paths().get_project_settings_dir().path_join(PAGE))
	DirAccess.remove_absolute(page)
	var words := ["verify"] + _arguments(path) + ["--html", page]
	if DirAccess.dir_exists_absolute(RECORDINGS):
		words += ["--proofs", ProjectSettings.globalize_path(RECORDINGS)]
	_verifier = _start(words)
	if _verifier < 0:
		return
	print("Ledgelab is verifying %s, and will open its page." % path)
	while OS.is_process_running(_verifier):
		await get_tree().create_timer(0.5).timeout
	_verifier = -1
	if FileAccess.file_exists(page):
		_show_page(page)
	else:
		push_error("Ledgelab wrote no page. Check the editor setting %s, or run `ledgelab verify` in a terminal." % COMMAND)


func _show_page(page: String) -> void:
	OS.shell_open(page)


## Starts Ledgelab, and returns the id of its process, or -1 if it did not start.
func _start(words: Array) -> int:
	var process := OS.create_process(_program(), words)
	if process < 0:
		push_error("Ledgelab did not start. Give its path in Editor Settings, as %s." % COMMAND)
	return process


static func ledges_of(scene: String) -> String:
	return scene.get_basename() + "_ledges.tscn"


## Whether the scene, or a scene or model that it is made of, was saved after its ledges were baked.
static func is_stale(scene: String) -> bool:
	if not FileAccess.file_exists(ledges_of(scene)):
		return false
	var baked := FileAccess.get_modified_time(ledges_of(scene))
	var files: Array[String] = [scene]
	for file in files:
		if FileAccess.get_modified_time(file) > baked:
			return true
		for dependency in ResourceLoader.get_dependencies(file):
			var path := dependency.split("::")[-1]
			if path.get_extension() in SHAPING and path not in files:
				files.append(path)
	return false


func _on_baked(scene: String, status: int, output: String) -> void:
	_worker.wait_to_finish()
	_worker = null
	if status != 0:
		push_error("Ledgelab could not bake the ledges. The editor setting %s names the program.\n%s" % [COMMAND, output])
		return
	for line in output.split("\n", false):
		if line.begins_with("warning: "):
			push_warning(line.trim_prefix("warning: "))
		else:
			print(line)
	var ledges := ledges_of(scene)
	if _is_open(ledges):
		if _edited_while_baking:  # Reloading the scene would drop those edits.
			_start_baking(scene)
			return
		EditorInterface.reload_scene_from_path(ledges)
	var root := EditorInterface.get_edited_scene_root()
	if root and root.scene_file_path == scene and not _holds(root, ledges):
		var instance := (load(ledges) as PackedScene).instantiate(PackedScene.GEN_EDIT_STATE_INSTANCE)
		root.add_child(instance, true)
		instance.owner = root
		EditorInterface.save_scene()
		# That save made the scene newer than its ledges, so they are written once more.
		var text := FileAccess.get_file_as_string(ledges)
		FileAccess.open(ledges, FileAccess.WRITE).store_string(text)
	EditorInterface.get_resource_filesystem().scan()


func _note_edit() -> void:
	_edited_while_baking = true


func _warn_if_stale() -> void:
	var root := EditorInterface.get_edited_scene_root()
	if root and root.scene_file_path and is_stale(root.scene_file_path):
		push_warning("The ledges of %s are older than the level. Choose Project > Tools > %s." % [root.scene_file_path, BAKE])


func _saved_scene() -> String:
	var root := EditorInterface.get_edited_scene_root()
	if root == null or root.scene_file_path.is_empty():
		push_error("Ledgelab needs a scene that has been saved.")
		return ""
	EditorInterface.save_scene()
	return root.scene_file_path


func _program() -> String:
	return EditorInterface.get_editor_settings().get_setting(COMMAND)


static func _arguments(scene: String) -> Array:
	var godot := OS.get_environment("GODOT") if OS.has_environment("GODOT") else OS.get_executable_path()
	return [ProjectSettings.globalize_path(scene), "--godot", godot]


static func _is_open(scene: String) -> bool:
	return scene in EditorInterface.get_open_scenes()


static func _holds(root: Node, ledges: String) -> bool:
	return root.find_children("*", "Node3D").any(func(node: Node) -> bool: return node.scene_file_path == ledges)
