"""Writing ledges and traces for other programs."""
