"""Compiled inner loops. Importing a module here loads Numba, so callers import on first use."""
