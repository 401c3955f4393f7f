"""Writes a whole level in the formats of other programs."""
