"""The book's exercises. One definition makes the page's box, a student's notebook and its mark.

:func:`check` marks a function in a notebook. The definitions are in ``chapters/``, and need only
numpy, since the built page marks them in the browser.
"""

from xaibook.course.catalogue import check

__all__ = ["check"]
