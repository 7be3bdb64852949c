"""Estimates, the one comparison, and the power of a sample."""
