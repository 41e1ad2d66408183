"""Every file and folder that xaibook writes goes through here. ``docs/files.md`` has the rules.

Before the work, a command names its outputs and inputs to ``checks``. After it, ``writing`` makes
each output as a draft and puts it in place: a folder through ``folders``, and a pipe or stdout
through ``streams``. ``ownership`` tells our files in a folder from the user's.
"""

from xaibook.core.outputs.checks import (
    files_among,
    require_outputs,
    require_page,
    require_writable,
    require_writable_folder,
)
from xaibook.core.outputs.ownership import (
    Manifest,
    files_in,
    require_ours,
    unchanged_files,
)
from xaibook.core.outputs.streams import result_stream, stdout_for_results
from xaibook.core.outputs.writing import atomic, write_bytes, write_text

__all__ = [
    "Manifest",
    "atomic",
    "files_among",
    "files_in",
    "require_ours",
    "require_outputs",
    "require_page",
    "require_writable",
    "require_writable_folder",
    "result_stream",
    "stdout_for_results",
    "unchanged_files",
    "write_bytes",
    "write_text",
]
