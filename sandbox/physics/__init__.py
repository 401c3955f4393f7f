"""Bodies, the world that holds them, and ray and capsule queries against it."""
