"""Remove whole channels from a trained CNN, with no labels and no fine-tuning.

:func:`prune` works on a whole network. :class:`LastLayer` and :func:`involvement` are the method
of Sudars, Namatēvs and Ozols (2022), beside the rankings and repairs it is compared with.
For a classifier, :func:`balanced_sample` chooses the inputs and :func:`class_recall` scores it.
"""

from xaibook.pruning.classes import balanced_sample, class_recall
from xaibook.pruning.compute import prune
from xaibook.pruning.criterion import involvement
from xaibook.pruning.last_layer import LastLayer
from xaibook.pruning.macs import count_macs
from xaibook.pruning.report import Pruned
from xaibook.pruning.storage import load

__all__ = [
    "LastLayer",
    "Pruned",
    "balanced_sample",
    "class_recall",
    "count_macs",
    "involvement",
    "load",
    "prune",
]
