"""A user's own code, which they name as in ``module:function``."""

import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType


def users_module(name: str) -> ModuleType:
    """A dotted name, looked for in the working folder first, or the path of a ``.py`` file."""
    file = Path(name)
    if file.suffix == ".py":
        folder, module = file.parent, file.stem
    else:
        folder, module = Path(), name
    sys.path.insert(0, str(folder.resolve()))
    return import_module(module)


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
