"""The window: its tools, panels and key bindings."""
