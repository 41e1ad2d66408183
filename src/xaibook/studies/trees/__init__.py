"""Chapter 1's studies: decision trees for the arena's agents."""
