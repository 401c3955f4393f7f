"""Reading the text of Godot 4 scenes."""
