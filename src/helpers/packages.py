"""A page's first step, which stops it in plain words if this install cannot run it."""

from importlib.util import find_spec

from xaibook.core.extras import MissingExtraError, lacking

_OF_THE_COURSE = ("matplotlib", "seaborn", "gymnasium", "sklearn", "nbformat")


def require_packages(*beyond_the_course: str) -> None:
    """Check for the ``course`` extra's packages, and for these, which the ``book`` extra brings.

    Nothing is imported to find out.
    """
    extra = "book" if beyond_the_course else "course"
    for package in (*beyond_the_course, *_OF_THE_COURSE):
        if not find_spec(package):
            raise MissingExtraError(f"This page {lacking(package, extra)}")
