"""Chapter 2's studies: success probabilities in the escape room."""
