"""Arrays in, numbers out: numpy and numba only."""
