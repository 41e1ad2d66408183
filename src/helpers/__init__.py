"""What the notebooks share: plot style, figures, checks and tables."""
