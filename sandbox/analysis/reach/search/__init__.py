"""What to try next, and the graph of what has been proved."""
