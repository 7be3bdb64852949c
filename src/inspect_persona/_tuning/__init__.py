"""Tuning a prompt until its persona shows and lasts, and proving it on sealed conversations."""
