"""Choosing the channels to cut, and repairing what is left, with no gradient step."""
