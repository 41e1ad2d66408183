"""The slice finder: conditions, the search among them, its tests, and what it found."""
