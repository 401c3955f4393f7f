"""Transforms, polyhedra, intervals and solvers. Nothing here knows what a body is."""
