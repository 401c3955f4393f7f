"""The ways of moving: their data, their pilots, and how a leap is aimed and played."""
