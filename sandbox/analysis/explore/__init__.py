"""Searches a level by playing a character about which nothing is assumed. `seam.py` says what it needs of one."""

DEFAULT_SECONDS = 180.0  # for which a level is searched
