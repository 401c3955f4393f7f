"""Planning, playing and repairing a route, and the answer for each marker."""
