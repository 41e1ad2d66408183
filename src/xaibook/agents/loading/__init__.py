"""From what the user gives to a task that can be played, and the features that a tree sees."""
