## The autoload, which keeps the score and can open a level.
extends Node

var coins := 0
var bells := 0
var has_key := false
var has_begun := false


func begin(level: String) -> void:
	has_begun = true
	get_tree().change_scene_to_file(level)
