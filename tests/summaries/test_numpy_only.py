"""The membership functions and the measures run where there is only numpy, as in a browser."""

import subprocess
import sys

PROGRAM = """
import sys
sys.modules.update(dict.fromkeys(["bs4", "numba", "pandas", "pydantic", "scipy", "torch", "yaml"]))
from xaibook.summaries.fuzzy.measures import truth
from xaibook.summaries.fuzzy.membership import Categorical, Numeric
print(Numeric("x", {"near": (0, 0, 2, 6)}).memberships([1, 5, float("nan")]).tolist())
print(Categorical("sky", {"wet": ("rain",)}).memberships(["Rain", "sun", None]).tolist())
print(truth(0.75).tolist())
"""


def test_they_give_the_same_degrees_without_the_other_libraries():
    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
    expected = ["[[1.0, 0.25, 0.0]]", "[[1.0, 0.0, 0.0]]", "[0.0, 0.5, 0.5]"]
    assert done.stdout.splitlines() == expected, done.stderr
