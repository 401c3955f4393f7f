## Runs inside Godot, and answers Ledgelab's requests over the loopback address.
## Usage: godot --headless --path PROJECT --fixed-fps RATE -s agent.gd -- PORT TOKEN
extends SceneTree

const Stage := preload("stage.gd")
## Each part, with those that it is made from. A part is loaded on first use, since compiling them all takes a while.
const PARTS := {
	"reader": ["stage"],
	"hands": ["stage"],
	"catalogue": ["stage"],
	"things": ["stage", "reader"],
	"lookout": ["stage", "things"],
	"surveyor": ["stage", "things"],
	"pilot": ["stage", "hands", "things", "lookout"],
	"rig": ["stage", "hands", "things", "lookout"],
	"live": ["stage", "hands", "things", "lookout"],
	"toucher": ["stage", "hands", "things", "rig"],
}
## The part and the method that answer each request.
const HANDLERS := {
	"start": ["stage", "start"],
	"choose_player": ["stage", "choose_player"],
	"measure_height": ["stage", "measure_height"],
	"find_host": ["stage", "find_host"],
	"read": ["reader", "read"],
	"watch": ["reader", "watch"],
	"steer_by": ["hands", "steer_by"],
	"let_go": ["hands", "let_go"],
	"take_census": ["things", "take_census"],
	"is_present": ["things", "ask_presence"],
	"describe": ["things", "describe"],
	"look_out": ["lookout", "watch"],
	"walk": ["pilot", "walk"],
	"leap": ["pilot", "leap"],
	"idle": ["pilot", "idle"],
	"build": ["rig", "build"],
	"add_ledge": ["rig", "add_ledge"],
	"save_rest": ["rig", "save_rest"],
	"place": ["rig", "place"],
	"play": ["rig", "play"],
	"hold_still": ["rig", "hold_still"],
	"list_solids": ["rig", "list_solids"],
	"track": ["surveyor", "track"],
	"survey": ["surveyor", "survey"],
	"are_clear": ["surveyor", "are_clear"],
	"open": ["toucher", "open"],
	"touch": ["toucher", "touch"],
	"fall": ["toucher", "fall"],
	"listen": ["live", "listen"],
	"begin_play": ["live", "begin"],
	"tick": ["live", "tick"],
	"recite": ["live", "recite"],
	"shift": ["live", "shift"],
	"describe_project": ["catalogue", "describe_project"],
	"describe_file": ["catalogue", "describe_file"],
	"describe_running": ["catalogue", "describe_running"],
	"watch_tick_rate": ["agent", "_watch_tick_rate"],
	"set_tick_rate": ["agent", "_set_tick_rate"],
}
const HEARTBEAT_MSEC := 1000

var _peer := StreamPeerTCP.new()
var _last_sent := 0
var _parts := {}


## Godot calls this before it loads the game's autoloads, so none of them runs until Ledgelab has agreed.
func _init() -> void:
	Engine.set_print_error_messages(true)  # A project can turn them off, and they tell what failed to load.
	var words := OS.get_cmdline_user_args()
	_peer.connect_to_host("127.0.0.1", int(words[0]))
	while _peer.get_status() == StreamPeerTCP.STATUS_CONNECTING:
		_peer.poll()
		OS.delay_msec(1)
	_peer.set_no_delay(true)
	_peer.put_data(words[1].to_utf8_buffer())
	_send({"user_folder": OS.get_user_data_dir()})
	_receive()


func _initialize() -> void:
	process_frame.connect(_beat)
	_serve()


func _serve() -> void:
	_parts = {"agent": self, "stage": Stage.new(self)}
	_part("things")  # It must make its shapes before the game's physics runs.
	await process_frame
	_reply({})
	while true:
		var request := _receive()
		var handler: Array = HANDLERS[request.do]
		_reply(await _part(handler[0]).call(handler[1], request))


func _part(name: String) -> Object:
	if not _parts.has(name):
		var script: GDScript = load(get_script().resource_path.get_base_dir().path_join(name + ".gd"))
		_parts[name] = script.callv("new", PARTS[name].map(_part))
	return _parts[name]


## Lets the scene run for some frames, or until it gives way to another, and answers with its tick rate.
func _watch_tick_rate(request: Dictionary) -> Dictionary:
	var scene := _scene_path()
	var rate := Engine.physics_ticks_per_second
	for frame in int(request.frames):
		await process_frame
		if _scene_path() != scene:
			break
		rate = Engine.physics_ticks_per_second
	return {"tick_rate": rate}


func _set_tick_rate(request: Dictionary) -> Dictionary:
	Engine.physics_ticks_per_second = int(request.rate)
	return {"tick_rate": Engine.physics_ticks_per_second}


func _scene_path() -> String:
	return current_scene.scene_file_path if current_scene else ""


## Waits for the next request, so the game stands still between requests. Godot ends here if Ledgelab has gone.
func _receive() -> Dictionary:
	var header := _peer.get_data(4)
	if header[0] != OK:
		OS.kill(OS.get_process_id())
	var body := _peer.get_data((header[1] as PackedByteArray).decode_u32(0))
	return JSON.parse_string((body[1] as PackedByteArray).get_string_from_utf8())


func _reply(answer: Variant) -> void:
	_send({"answer": answer, "scene": _scene_path(), "tick_rate": Engine.physics_ticks_per_second})


func _beat() -> void:
	if Time.get_ticks_msec() - _last_sent > HEARTBEAT_MSEC:
		_send({})


func _send(message: Dictionary) -> void:
	_last_sent = Time.get_ticks_msec()
	_peer.put_utf8_string(JSON.stringify(message, "", false))
