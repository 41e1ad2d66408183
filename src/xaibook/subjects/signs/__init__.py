"""Traffic signs and lights: the data, the classifiers and their training."""
