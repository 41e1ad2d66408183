"""How large a table may be."""

from xaibook.core.errors import InputError

MAX_BYTES = 200 * 2**20
MAX_ROWS = 5_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 200_000_000


def require_bytes(name: object, size: int) -> None:
    """Refuse a file that is past the limit."""
    if size > MAX_BYTES:
        raise InputError(f"{name} is larger than {MAX_BYTES >> 20} MiB, the limit for a table.")


def require_shape(name: object, rows: int, columns: int) -> None:
    """Refuse a table that is past the limits."""
    if rows > MAX_ROWS or columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise InputError(
            f"{name} has {rows:,} rows and {columns:,} columns. The limits are {MAX_ROWS:,} rows, "
            f"{MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells: use a part of it."
        )
