"""The exercises on pruning."""
