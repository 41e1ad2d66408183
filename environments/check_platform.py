"""Stops before an install that cannot work, since some of the book's libraries have no wheel."""

import platform
import sys

VERSIONS = ("3.11", "3.12", "3.13", "3.14")
MACHINES = {"Linux": ("x86_64", "aarch64"), "Darwin": ("arm64",), "Windows": ("AMD64",)}
OLDEST = {"Linux": ("glibc", (2, 28)), "Darwin": ("macOS", (14,))}


def problem(python: str, system: str, machine: str, release: str) -> str:
    """Why the book cannot be installed, or nothing. ``release`` is glibc's or macOS's version."""
    if python not in VERSIONS:
        return (
            f"The book needs Python {VERSIONS[0]} to {VERSIONS[-1]}, and this is {python}. "
            "Name another, as in: make PYTHON=python3.12"
        )
    if machine not in MACHINES.get(system, ()):
        return f"torch, TensorFlow or numba has no wheel for {system} on {machine}."
    name, oldest = OLDEST.get(system, ("", ()))
    if tuple(int(part) for part in release.split(".") if part.isdigit()) < oldest:
        return f"The book's libraries need {name} {'.'.join(map(str, oldest))} or later."
    return ""


if __name__ == "__main__":
    python = ".".join(platform.python_version_tuple()[:2])
    release = platform.mac_ver()[0] or platform.libc_ver()[1]
    if found := problem(python, platform.system(), platform.machine(), release):
        sys.exit(f"{found}\nSee docs/install.md.")
