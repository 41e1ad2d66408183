"""Measuring what pruning and int8 save and cost, and choosing what to ship."""
