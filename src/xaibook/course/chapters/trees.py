"""The exercises on trees."""
