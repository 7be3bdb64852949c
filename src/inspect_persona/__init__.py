"""Measure the Big Five personas of language models with Inspect AI."""
