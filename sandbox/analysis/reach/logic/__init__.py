"""Situations: flags, counts and deaths, and what follows from them. Nothing here plays."""
