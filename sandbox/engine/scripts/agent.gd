## Runs inside Godot, and answers Ledgelab's requests over the loopback address.
## Usage: godot --headless --path PROJECT --fixed-fps RATE -s agent.gd -- PORT TOKEN
extends SceneTree

const Stage := preload("stage.gd")
const Reader := preload("reader.gd")
const Rig := preload("rig.gd")
const Follower := preload("follower.gd")
const HEARTBEAT_MSEC := 1000

var _peer := StreamPeerTCP.new()
var _last_sent := 0
var _watchdog := Thread.new()


func _initialize() -> void:
	_watchdog.start(_end_with_ledgelab)
	var words := OS.get_cmdline_user_args()
	_peer.connect_to_host("127.0.0.1", int(words[0]))
	while _peer.get_status() == StreamPeerTCP.STATUS_CONNECTING:
		_peer.poll()
		OS.delay_msec(1)
	_peer.set_no_delay(true)
	_send({"token": words[1]})
	process_frame.connect(_beat)
	_serve()


func _serve() -> void:
	var stage := Stage.new(self)
	var reader := Reader.new(stage)
	var rig := Rig.new(stage)
	var follower := Follower.new(stage)
	var handlers := {
		"start": stage.start,
		"steer_by": stage.steer_by,
		"read": reader.read,
		"watch": reader.watch,
		"play": rig.play,
		"touch": rig.touch,
		"follow": follower.follow,
	}
	await process_frame
	while true:
		# This blocks, so the game stands still between requests. It ends when Ledgelab does.
		var header := _peer.get_data(4)
		if header[0] != OK:
			break
		var body := _peer.get_data((header[1] as PackedByteArray).decode_u32(0))
		var request: Dictionary = JSON.parse_string((body[1] as PackedByteArray).get_string_from_utf8())
		var handler: Callable = handlers[request.do]
		_send({"answer": await handler.call(request)})
	quit()


## However Ledgelab ends, that closes our input. This works even if the game has hung.
static func _end_with_ledgelab() -> void:
	OS.read_string_from_stdin()
	OS.kill(OS.get_process_id())


func _beat() -> void:
	if Time.get_ticks_msec() - _last_sent > HEARTBEAT_MSEC:
		_send({})


func _send(message: Dictionary) -> void:
	_last_sent = Time.get_ticks_msec()
	_peer.put_utf8_string(JSON.stringify(message, "", false))
