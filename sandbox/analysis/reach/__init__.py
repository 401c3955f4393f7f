"""Where the player can get: ground, then the links between its regions, each proved by the real controller."""
