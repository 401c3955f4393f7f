## It runs at 5 m/s, and a plain jump rises 1.2 m and carries 3.5 m. The action `knack` about doubles that range,
## or else climbs walls or ducks.
extends CharacterBody3D

const SPEED := 5.0
const TAKEOFF := 7.0
const GRAVITY := 20.0

@export_enum("none", "bellows", "skim", "stilts", "scale", "duck", "lunge") var knack := "none"
var is_held := false
var hearts := 3
var _is_creeping := false
var _air_left := 0.0  # seconds of the knack, until the next landing
var _is_skimming := false
var _boost := 1.0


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
	if knack == "scale" and Input.is_action_pressed("knack") and is_on_wall():
		velocity.y = 3
	if knack == "duck":
		$Shape.shape.height = 0.8 if Input.is_action_pressed("knack") else 1.8
		$Shape.position.y = ($Shape.shape.height - 1.8) / 2
	if knack == "lunge" and Input.is_action_just_pressed("knack"):
		_lunge()
	var stick := Input.get_vector("west", "east", "north", "south")
	velocity.x = stick.x * speed * _boost
	velocity.z = stick.y * speed * _boost


## A restore cannot stop this, and its end would cut short a later lunge.
func _lunge() -> void:
	_boost = 2.5
	await get_tree().create_timer(0.9).timeout
	_boost = 1.0
