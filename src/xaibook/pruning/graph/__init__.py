"""A model's structure: its layers, its MACs, and the channels that must go together."""
