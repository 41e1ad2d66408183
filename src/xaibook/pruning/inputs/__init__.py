"""What a model takes and what it returns, in whatever form its author chose."""
