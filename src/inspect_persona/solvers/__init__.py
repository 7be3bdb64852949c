"""Solvers: they call models, and write records of what happened."""
