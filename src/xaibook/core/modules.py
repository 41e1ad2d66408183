"""A user's own code, which they name as in ``module:function``."""

import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

from xaibook.core.errors import InputError


def users_module(name: str) -> ModuleType:
    """A dotted name, looked for in the working folder first, or the path of a ``.py`` file."""
    file = Path(name)
    if file.suffix == ".py":
        folder, module = file.parent, file.stem
    else:
        folder, module = Path(), name
    if module in sys.stdlib_module_names and (folder / f"{module}.py").is_file():
        raise InputError(
            f"{folder / module}.py has the name of one of Python's own modules, so it cannot be "
            f"imported. Rename it, for instance to my_{module}.py."
        )
    sys.path.insert(0, str(folder.resolve()))
    try:
        return import_module(module)
    except SyntaxError as error:
        raise InputError(
            f"{error.filename}, line {error.lineno}, is not valid Python: {error.msg}."
        ) from error


def source_files(name: str) -> list[Path]:
    """Where the module of ``module:function`` may be. Nothing is imported to find out."""
    module = name.rpartition(":")[0]
    if not module:
        return []
    if module.endswith(".py"):
        return [Path(module)]
    places = [Path(folder, *module.split(".")) for folder in ("", *sys.path)]
    return [file for place in places for file in (Path(f"{place}.py"), place / "__init__.py")]


def imported_files() -> list[Path]:
    """The file of every module imported so far, which includes all that a user's code imports."""
    modules = [module for module in list(sys.modules.values()) if isinstance(module, ModuleType)]
    # Through the dict, since an attribute of a lazy module would load it.
    files = (object.__getattribute__(module, "__dict__").get("__file__") for module in modules)
    return [Path(file) for file in files if isinstance(file, str)]
