"""The exercises on summaries."""
