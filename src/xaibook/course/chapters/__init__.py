"""A module of exercises for the Foundations and for each chapter, in reading order."""
