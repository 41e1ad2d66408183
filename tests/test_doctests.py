"""The examples in docstrings run, in a folder with the files that they name."""

import doctest
import inspect
import json
import shutil
from importlib import import_module
from pathlib import Path

import pytest
import torch

import xaibook
from xaibook.core.results import stored_file

SOURCE = Path(xaibook.__file__).parents[1]
MODULES = [
    ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(SOURCE.glob("**/*.py"))
    if ">>> " in path.read_text("utf-8")
]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(stored_file("arena-agents", "simple-48", "policy.onnx"), "MODEL.onnx")
    shutil.copytree(Path(__file__).parent / "release" / "47a0a9b" / "recording", "RECORDING")
    images = [{"id": n, "weather": "sun" if n % 3 else "fog"} for n in range(90)]
    boxes = [{"image_id": n, "category_id": 1, "bbox": [0, 0, 9, 9]} for n in range(90)]
    truth = {"images": images, "annotations": boxes, "categories": [{"id": 1, "name": "boat"}]}
    Path("truth.json").write_text(json.dumps(truth))
    found = [box | {"score": 0.9} for box in boxes if box["image_id"] % 3]
    Path("results.json").write_text(json.dumps(found))
    torch.manual_seed(0)


@pytest.mark.parametrize("name", MODULES)
def test_the_examples(name, folder):
    failed, attempted = doctest.testmod(import_module(name))
    assert attempted
    assert not failed


@pytest.mark.parametrize("method", xaibook._METHODS)
def test_every_public_function_has_an_example(method):
    module = getattr(xaibook, method)
    functions = filter(inspect.isfunction, (getattr(module, name) for name in module.__all__))
    assert [function.__name__ for function in functions if ">>> " not in function.__doc__] == []
