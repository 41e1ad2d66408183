"""Tuning a pruned model to imitate the original."""
