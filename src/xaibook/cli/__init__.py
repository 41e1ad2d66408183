"""The `xaibook` command: argument parsing and printing only."""
