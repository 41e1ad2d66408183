"""The models and tasks that get explained."""
