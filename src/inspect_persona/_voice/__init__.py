"""Traits in plain words, rated by a judge in every reply of a conversation."""
