"""Writing a pruned model to disk, and building it again."""
