"""Running Godot: reading a scene, learning a game, and verifying routes.

Only what the user asked for comes here.
"""
