"""Plays a game's own player a tick at a time: for the sandbox, for scripts, and for a person at its window."""
