"""Findings as sentences, cards, rows and a graph."""
