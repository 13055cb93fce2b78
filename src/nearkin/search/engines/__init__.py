"""The compiled engines for dense rows. Importing one loads Numba."""
