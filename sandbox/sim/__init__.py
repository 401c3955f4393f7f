"""Entities, the fixed tick, edits, history and each tick's faults."""
