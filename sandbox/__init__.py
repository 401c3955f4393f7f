"""Ledgelab."""
