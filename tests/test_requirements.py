"""pyproject.toml, requirements.txt and the imports say the same."""

import ast
import json
import runpy
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from xaibook.core.files import project_folder

PROJECT = project_folder()
DECLARED = tomllib.loads((PROJECT / "pyproject.toml").read_text("utf-8"))["project"]
NOT_IMPORTED = {
    "jupyter-book": "is run as a program",
    "jupyterlab": "is run as a program",
    "sphinx-mathjax-offline": "has the one file that we copy",
}
ELSEWHERE = {"grpc", "mlagents_envs", "minigrid", "stable_baselines3"}
"""Two run in ML-Agents' own environment, and two only in the studies of agents that see."""


def declared(*lines):
    """Each requirement, by its name, with the extras spelt out."""
    found = {}
    for requirement in map(Requirement, lines):
        if requirement.name != "xaibook":
            found[canonicalize_name(requirement.name)] = requirement
        for extra in requirement.extras if requirement.name == "xaibook" else ():
            found |= declared(*DECLARED["optional-dependencies"][extra])
    return found


def imported_modules():
    sources = [path.read_text("utf-8") for path in PROJECT.glob("src/**/*.py")]
    for path in [*PROJECT.glob("notebooks/*/*.ipynb"), *PROJECT.glob("book/*.ipynb")]:
        cells = json.loads(path.read_bytes())["cells"]
        sources += ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    names = set()
    for node in (node for source in sources for node in ast.walk(ast.parse(source))):
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            names.add(node.module)
    tops = {name.partition(".")[0] for name in names}
    return tops - sys.stdlib_module_names - {"helpers", "xaibook"} - ELSEWHERE


def test_the_requirements_pin_just_what_the_book_declares():
    lines = (PROJECT / "requirements.txt").read_text("utf-8").splitlines()
    assert "--editable .[book]" in lines
    pins = declared(*(line for line in lines if line[:1].isalpha()))
    ranges = declared(*DECLARED["dependencies"], "xaibook[book]")
    assert pins.keys() == ranges.keys()
    for name, pin in pins.items():
        [exact] = pin.specifier
        assert (exact.operator, pin.marker) == ("==", ranges[name].marker)
        assert exact.version in ranges[name].specifier


def test_whatever_is_imported_is_declared_and_the_reverse():
    needed = declared(*DECLARED["dependencies"], "xaibook[book,cluster]")
    here = {name for name, one in needed.items() if not one.marker or one.marker.evaluate()}
    providers, used = packages_distributions(), set()
    for module in imported_modules():
        providing = here & set(map(canonicalize_name, providers[module]))
        assert providing, module
        used |= providing
    assert here - used == NOT_IMPORTED.keys()


@pytest.mark.parametrize(
    ("platform", "cause"),
    [
        (("3.11", "Linux", "x86_64", "2.36"), ""),
        (("3.14", "Darwin", "arm64", "15.1"), ""),
        (("3.12", "Windows", "AMD64", ""), ""),
        (("3.10", "Linux", "x86_64", "2.36"), "this is 3.10"),
        (("3.15", "Linux", "x86_64", "2.36"), "this is 3.15"),
        (("3.12", "Darwin", "x86_64", "14.0"), "no wheel for Darwin on x86_64"),
        (("3.12", "Darwin", "arm64", "13.6"), "macOS 14"),
        (("3.12", "Linux", "x86_64", "2.17"), "glibc 2.28"),
        (("3.12", "Linux", "x86_64", ""), "glibc 2.28"),
    ],
)
def test_make_stops_early_where_the_book_cannot_be_installed(platform, cause):
    problem = runpy.run_path(str(PROJECT / "environments" / "check_platform.py"))["problem"]
    assert cause in problem(*platform)
    assert bool(cause) == bool(problem(*platform))
