"""Remove whole channels and attention heads from a trained network, with no labels.

:func:`prune` works on any torch module, and :class:`Pruner` tries several budgets on one analysis.
:class:`Pretrained` does the same for a published image model and a folder of photographs.
:class:`LastLayer` and :func:`involvement` are the method of Sudars, Namatēvs and Ozols (2022),
beside the rankings and repairs it is compared with.
"""

from typing import TYPE_CHECKING

from xaibook.core.exports import lazy_exports

if TYPE_CHECKING:
    from xaibook.pruning.api import Pruner, prune
    from xaibook.pruning.evaluate.agreement import Agreement
    from xaibook.pruning.evaluate.classes import Coverage, balanced_sample, class_recall
    from xaibook.pruning.evaluate.recommendation import Recommendation
    from xaibook.pruning.evaluate.scoring import Accuracy
    from xaibook.pruning.graph.macs import count_macs
    from xaibook.pruning.paper.criterion import involvement
    from xaibook.pruning.paper.last_layer import LastLayer
    from xaibook.pruning.report import Pruned
    from xaibook.pruning.settings import Settings
    from xaibook.pruning.storage.folder import folder_files, load
    from xaibook.pruning.vision.pretrained import Pretrained

__all__ = [
    "Accuracy",
    "Agreement",
    "Coverage",
    "LastLayer",
    "Pretrained",
    "Pruned",
    "Pruner",
    "Recommendation",
    "Settings",
    "balanced_sample",
    "class_recall",
    "count_macs",
    "folder_files",
    "involvement",
    "load",
    "prune",
]

_HOMES = {
    "Accuracy": "evaluate.scoring",
    "Agreement": "evaluate.agreement",
    "Coverage": "evaluate.classes",
    "LastLayer": "paper.last_layer",
    "Pretrained": "vision.pretrained",
    "Pruned": "report",
    "Pruner": "api",
    "Recommendation": "evaluate.recommendation",
    "Settings": "settings",
    "balanced_sample": "evaluate.classes",
    "class_recall": "evaluate.classes",
    "count_macs": "graph.macs",
    "folder_files": "storage.folder",
    "involvement": "paper.criterion",
    "load": "storage.folder",
    "prune": "api",
}
__getattr__, __dir__ = lazy_exports(__name__, _HOMES)
