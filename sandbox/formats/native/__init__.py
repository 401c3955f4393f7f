"""Ledgelab's own JSON files: levels, sidecars, game files, scripts and clips."""
