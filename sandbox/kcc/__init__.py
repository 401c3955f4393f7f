"""The kinematic character controller."""
