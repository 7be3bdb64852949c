"""The tasks. Each only composes inputs, a solver and a scorer."""
