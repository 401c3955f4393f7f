"""Reading the .map files of Quake, Quake 2 and Quake 3."""
