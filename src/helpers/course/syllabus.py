"""The lecturer's six weeks. The pages, their aims and their minutes are read from the book."""

from dataclasses import dataclass
from pathlib import Path

from xaibook.book.aims import aim_of
from xaibook.book.contents import notebooks, read_contents
from xaibook.core.files import project_folder
from xaibook.course.catalogue import CHAPTERS, exercises_of


@dataclass(frozen=True)
class Week:
    topic: str
    chapter: int
    question: str
    """To discuss in class."""

    @property
    def title(self) -> str:
        """The topic, and its chapter's number unless it is the Foundations."""
        return f"{self.topic} (chapter {self.chapter})" if self.chapter else self.topic


WEEKS = (
    Week("Foundations", 0, "If a map looks right to you, what have you learnt about the network?"),
    Week("Chances of success", 2, "Whose chances should an agent quote, and to whom?"),
    Week("An explanation as a reward", 4, "If an explanation helps a learner, must it be true?"),
    Week("Trees for a visual agent", 1, "When is 99% agreement not enough?"),
    Week("Pruning", 3, "What is the fairest baseline for a ranking, and for a smaller network?"),
    Week("Sentences about a detector", 5, "How can a sentence be true, and yet tell you nothing?"),
)


def _pages(week: Week) -> list[Path]:
    every_page = notebooks(read_contents(project_folder()))
    return [page for page in every_page if page.parent.name.startswith(f"{week.chapter}-")]


def workload(week: Week) -> dict[str, int]:
    """In minutes."""
    aims = [aim_of(project_folder() / page) for page in _pages(week)]
    exercises = exercises_of(list(CHAPTERS)[week.chapter])
    return {
        "Core": sum(aim.minutes for aim in aims if aim.core),
        "Optional": sum(aim.minutes for aim in aims if not aim.core),
        "Exercises": sum(exercise.minutes for exercise in exercises),
    }


def reading_list(week: Week) -> str:
    """As Markdown: each core page with its aim, and then the optional ones."""
    lines, optional = [], []
    for page in _pages(week):
        aim = aim_of(project_folder() / page)
        link = f"[{aim.title}](../{page.as_posix()})"
        if aim.core:
            lines.append(f"- {link} ({aim.minutes} minutes). {aim.aim}")
        else:
            optional.append(link)
    if optional:
        lines.append(f"- Optional: {'; '.join(optional)}.")
    return "\n".join(lines)
