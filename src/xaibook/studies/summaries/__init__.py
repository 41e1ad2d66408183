"""Chapter 5's studies: summaries of drone detectors."""
