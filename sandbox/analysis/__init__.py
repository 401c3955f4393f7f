"""Questions that are answered by running the simulation many times."""
