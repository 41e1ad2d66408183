"""The test of the rules on fresh episodes, and every view of its result."""
