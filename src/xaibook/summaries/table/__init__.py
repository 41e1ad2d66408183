"""Taking in a table: what each column holds, what the task is, and which questions it asks."""
