"""Plays a game's own player in Godot, to find its controls, its moves and what things do, and to prove routes."""
