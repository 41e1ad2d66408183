"""Chapter 3's studies: pruning the sign classifiers."""
