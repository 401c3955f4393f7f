"""A player for the tests of the explorer, which needs no Godot: the simulated character on still ground."""
