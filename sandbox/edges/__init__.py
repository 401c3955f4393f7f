"""Ledges: initial edges, the two clipping rules, kinds, chains, and the index that keeps them current."""
