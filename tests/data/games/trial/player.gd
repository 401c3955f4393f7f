## It runs at 5 m/s, and a plain jump rises 1.2 m and carries 3.5 m. The action `knack` about doubles that range.
extends CharacterBody3D

const SPEED := 5.0
const TAKEOFF := 7.0
const GRAVITY := 20.0

@export_enum("none", "bellows", "skim", "stilts") var knack := "none"
var is_held := false
var _is_creeping := false
var _air_left := 0.0  # seconds of the knack, until the next landing
var _is_skimming := false


func _physics_process(delta: float) -> void:
	velocity.y -= GRAVITY * delta
	if not is_held:
		_obey(delta)
	move_and_slide()


func _obey(delta: float) -> void:
	if Input.is_action_just_pressed("again"):
		get_tree().reload_current_scene.call_deferred()
	if Input.is_action_just_pressed("creep"):
		_is_creeping = not _is_creeping
	var speed := SPEED / 3 if _is_creeping else SPEED
	if is_on_floor():
		_air_left = 0.8
		_is_skimming = false
		if Input.is_action_just_pressed("hop"):
			velocity.y = TAKEOFF
	elif knack == "skim" and Input.is_action_just_pressed("knack"):
		_is_skimming = true
	if _is_skimming and _air_left > 0:
		_air_left -= delta
		velocity.y = 0
	if knack == "bellows" and Input.is_action_pressed("knack") and velocity.y < -1 and _air_left > 0:
		_air_left -= delta
		velocity.y = -1
	if knack == "stilts" and Input.is_action_pressed("knack"):
		speed *= 2
	var stick := Input.get_vector("west", "east", "north", "south")
	velocity.x = stick.x * speed
	velocity.z = stick.y * speed
