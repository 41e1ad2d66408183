"""What makes a page part of a course: its exercises and its quiz. See ``docs/course.md``."""

from helpers.course.exercise import ExerciseBox
from helpers.course.quiz import Question, Quiz, Right, Wrong

__all__ = ["ExerciseBox", "Question", "Quiz", "Right", "Wrong"]
