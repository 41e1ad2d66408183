"""Runs inside Pyodide, once, to compile the modules that every lab imports.

Compiling them takes most of Python's start, which a reader would otherwise wait for on each page.
"""

import importlib
import py_compile
import sys
import sysconfig
from pathlib import Path
from zipfile import ZipFile

COMMON = """base64 copy dataclasses difflib json numpy.linalg numpy.random statistics textwrap
traceback zipfile"""
PACKAGES = Path(sysconfig.get_path("purelib"))
ONLY_FOR_BUILDING = {"tests", "include", "f2py", "distutils", "_pyinstaller"}


def bytecode(source: bytes, name: str) -> bytes:
    Path("source.py").write_bytes(source)
    unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
    py_compile.compile("source.py", "source.pyc", name, doraise=True, invalidation_mode=unchecked)
    return Path("source.pyc").read_bytes()


def pack_standard_library(loaded: set[str]) -> None:
    """In a zip file, ``module.pyc`` stands in place of its source."""
    [original] = Path("/lib").glob("python*.zip")
    with ZipFile(original) as library, ZipFile("stdlib.zip", "w") as packed:
        for name in library.namelist():
            content = library.read(name)
            if name.endswith(".py") and f"{original}/{name}" in loaded:
                packed.writestr(f"{name}c", bytecode(content, f"{original}/{name}"))
            else:
                packed.writestr(name, content)


def pack_numpy(loaded: set[str]) -> None:
    with ZipFile("numpy.zip", "w") as packed:
        for path in sorted(PACKAGES.glob("numpy*/**/*")):
            name = path.relative_to(PACKAGES)
            if path.is_dir() or path.suffix in (".pyi", ".a") or ONLY_FOR_BUILDING & {*name.parts}:
                continue
            if path.suffix == ".py" and str(path) in loaded:
                packed.writestr(f"{name}c", bytecode(path.read_bytes(), str(path)))
            else:
                packed.writestr(str(name), path.read_bytes())


for module_name in COMMON.split():
    importlib.import_module(module_name)
loaded_files = {getattr(module, "__file__", "") for module in list(sys.modules.values())}
pack_standard_library(loaded_files)
pack_numpy(loaded_files)
