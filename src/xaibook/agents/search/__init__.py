"""Which inputs the agent reads, and the smallest tree on those that earns its return."""
