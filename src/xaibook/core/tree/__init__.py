"""The one decision tree, and DAgger, which teaches it to drive. Importing it needs only numpy.

``cart`` grows a tree with scikit-learn, and ``storage`` writes one as JSON's values.
"""

from xaibook.core.tree.imitation import Dataset, dagger
from xaibook.core.tree.nodes import (
    Leaf,
    Path,
    Range,
    Split,
    Sum,
    Tree,
    classify,
    count_leaves,
    decide,
    features_of,
    leaves_of,
    paths,
    predict,
    ranges,
    reach,
    splits_of,
)

__all__ = [
    "Dataset",
    "Leaf",
    "Path",
    "Range",
    "Split",
    "Sum",
    "Tree",
    "classify",
    "count_leaves",
    "dagger",
    "decide",
    "features_of",
    "leaves_of",
    "paths",
    "predict",
    "ranges",
    "reach",
    "splits_of",
]
