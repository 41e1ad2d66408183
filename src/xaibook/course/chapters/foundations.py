"""The exercises on foundations."""
