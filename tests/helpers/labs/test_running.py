"""What both homes of a lab share."""

import numpy as np
import pytest

from helpers.labs import Cell, Data, Lab
from helpers.labs.running import plain, run_cell
from helpers.success import lab


@pytest.mark.parametrize(
    ("code", "error"),
    [
        ("x = 1\ny = z", "Line 2: NameError: name 'z' is not defined"),
        ("def f():\n    return 1 / 0\nf()", "Line 2: ZeroDivisionError: division by zero"),
        ("x = 1\nif x\n    pass", "Line 2: SyntaxError: expected ':'"),
        ("import sys\nsys.exit()", "Line 2: SystemExit"),
        ("raise KeyboardInterrupt", "Stopped."),
    ],
)
def test_an_error_is_one_plain_line(code, error):
    assert run_cell(code)["error"] == error


def test_output_is_kept_up_to_an_error_and_is_bounded():
    assert run_cell("print(1)\nnope")["output"] == "1\n"
    output = run_cell("for n in range(100_000): print(n)")["output"]
    assert len(output) < 11_000
    assert output.endswith("not shown.")


def test_a_cell_leaves_its_module_as_it_was():
    assert run_cell("SIDE = 2\nprint(SIDE, LIMIT)", lab.__name__)["output"] == "2 60\n"
    assert lab.SIDE == 7


def test_a_result_becomes_json():
    picture = np.full((1, 1, 3), 255, np.uint8)
    assert plain({"a": np.array([np.nan, 1 / 3]), "b": (np.True_, picture)}) == {
        "a": [None, 0.333333],
        "b": [True, {"shape": [1, 1, 3], "pixels": "////"}],
    }


def test_arrays_survive_the_page():
    array = np.arange(6, dtype=np.float16).reshape(2, 3)
    np.testing.assert_array_equal(
        Data.unpacked(Data({"a": array}).packed())["a"], array, strict=True
    )


@pytest.mark.parametrize(
    "controls", [{"episodes": 10**9}, {"epsilon": "0.5"}, {"room": ["x" * 5000]}, {"count": 1}]
)
def test_controls_from_a_link_are_checked(controls):
    widget = Lab(lab, episodes=200)
    widget.controls = widget.controls | controls
    assert "control" in widget.answer["error"]
    assert "result" not in widget.answer


def test_the_kernel_answers_through_traits():
    widget, cell = Lab(lab, episodes=200), Cell(lab.count, "print(SIDE)")
    widget.controls = widget.controls | {"slip": 0}
    expected = lab.experiment(episodes=200, slip=0.0)["sentence"]
    assert widget.answer["result"]["sentence"] == expected
    widget.code = "def count(memory): return np.full((49, 4), 0.25)"
    assert widget.answer["result"]["at_start"]["memory"] == 0.25
    widget.code = "def count(memory): return 3"
    assert widget.answer["error"].startswith("The lab could not run with your code.")
    cell.request = {"code": "print(2 * SIDE)", "number": 1}
    assert cell.answer == {**cell.request, "output": "14\n", "error": ""}
