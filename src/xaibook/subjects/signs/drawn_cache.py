"""The drawn signs, kept in the user's cache folder: drawing them takes seconds."""

from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import PIL
import platformdirs

from xaibook.core.errors import InputError
from xaibook.core.files import checksum
from xaibook.core.outputs import atomic
from xaibook.subjects.signs import drawn
from xaibook.subjects.signs.packs import Signs, read_pack, write_pack


@cache
def drawn_signs() -> Signs:
    """What ``draw_signs()`` gives. The file's name holds all that its pixels depend on."""
    name = f"{checksum(Path(drawn.__file__))[:16]}-{PIL.__version__}-{np.__version__}.npz"
    path = platformdirs.user_cache_path("xaibook") / "drawn-signs" / name
    with suppress(OSError, InputError):  # Missing or damaged.
        return read_pack(path)
    signs = drawn.draw_signs()
    with suppress(OSError), atomic(path) as draft:  # A read-only cache costs only time.
        write_pack(signs, draft)
    return signs
