"""Labs and editable cells: Python that the reader changes, in JupyterLab or in the built page.

A lab is one Python module and one drawing module beside it: see ``docs/labs.md``. ``controls`` and
``running`` need only numpy, since they also run in the browser.
"""

from typing import TYPE_CHECKING

from xaibook.core.exports import lazy_exports

if TYPE_CHECKING:
    from helpers.labs.cell import Cell
    from helpers.labs.controls import Choice, Drawn, Prediction, Slider, Switch
    from helpers.labs.lab import Lab
    from helpers.labs.running import Data, View

__all__ = ["Cell", "Choice", "Data", "Drawn", "Lab", "Prediction", "Slider", "Switch", "View"]

_HOMES = {
    "Cell": "cell",
    "Lab": "lab",
    **dict.fromkeys(["Choice", "Drawn", "Prediction", "Slider", "Switch"], "controls"),
    **dict.fromkeys(["Data", "View"], "running"),
}
__getattr__, __dir__ = lazy_exports(__name__, _HOMES)
