"""Exact neighbour search: the index, its metrics and its engines."""
