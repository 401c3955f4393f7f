"""The state machine, the data it works on, and animation."""
