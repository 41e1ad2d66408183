"""Full-scale experiments, and the runner that stores their results."""
