"""The level as plain data, with a reader for each format and the writers."""
