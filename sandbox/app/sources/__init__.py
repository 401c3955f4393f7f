"""Where the ticks on the timeline come from: Ledgelab's simulation, a live game, or a game's recording."""
