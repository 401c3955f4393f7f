"""The camera, the rasteriser and everything that is drawn."""
