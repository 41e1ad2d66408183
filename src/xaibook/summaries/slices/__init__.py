"""The search for weak slices, and their tests against chance."""
