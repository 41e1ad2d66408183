"""Regions of starts."""

from xaibook.core.regions import count_regions, find_regions

__all__ = ["count_regions", "find_regions"]
