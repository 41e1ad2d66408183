"""The exercises on vrail."""
