"""Where the capsule can stand or swim: places, walks, regions and moving platforms."""
