"""Remove whole channels and attention heads from a trained network, with no labels.

:func:`prune` works on any torch module, and :class:`Pruner` tries several budgets on one analysis.
:class:`Pretrained` does the same for a published image model and a folder of photographs.
:class:`LastLayer` and :func:`involvement` are the method of Sudars, Namatēvs and Ozols (2022),
beside the rankings and repairs it is compared with.
"""

from typing import TYPE_CHECKING

from xaibook.core.exports import lazy_exports

if TYPE_CHECKING:
    from xaibook.pruning.agreement import Agreement
    from xaibook.pruning.classes import balanced_sample, class_recall
    from xaibook.pruning.compute import prune
    from xaibook.pruning.criterion import involvement
    from xaibook.pruning.folder import folder_files, load
    from xaibook.pruning.last_layer import LastLayer
    from xaibook.pruning.macs import count_macs
    from xaibook.pruning.pruner import Pruner
    from xaibook.pruning.report import Accuracy, Pruned
    from xaibook.pruning.vision.pretrained import Pretrained

__all__ = [
    "Accuracy",
    "Agreement",
    "LastLayer",
    "Pretrained",
    "Pruned",
    "Pruner",
    "balanced_sample",
    "class_recall",
    "count_macs",
    "folder_files",
    "involvement",
    "load",
    "prune",
]

_HOMES = {
    "Accuracy": "report",
    "Agreement": "agreement",
    "LastLayer": "last_layer",
    "Pretrained": "vision.pretrained",
    "Pruned": "report",
    "Pruner": "pruner",
    "balanced_sample": "classes",
    "class_recall": "classes",
    "count_macs": "macs",
    "folder_files": "folder",
    "involvement": "criterion",
    "load": "folder",
    "prune": "compute",
}
__getattr__, __dir__ = lazy_exports(__name__, _HOMES)
