import numpy as np
import pytest
from sklearn.metrics import recall_score

from xaibook import InputError, pruning


def test_recall_is_scikit_learns(classifier, inputs):
    small = pruning.prune(classifier, inputs, keep_macs=0.3, distill=0, candidates=False).model
    labels = np.random.default_rng(0).integers(4, size=len(inputs))
    table = pruning.class_recall(classifier, small, inputs, labels)
    for column, model in (("recall_before", classifier), ("recall_after", small)):
        theirs = recall_score(labels, model(inputs).argmax(dim=1), average=None)
        np.testing.assert_allclose(table[column], theirs)
    assert table["images"].tolist() == np.bincount(labels).tolist()
    with pytest.raises(InputError, match="200 labels"):
        pruning.class_recall(classifier, small, inputs, labels[1:])


@pytest.mark.parametrize("count", [4, 60, 150, 500])
def test_a_balanced_sample_takes_an_answer_more_often_only_when_others_run_out(
    classifier, inputs, count
):
    answers = classifier(inputs).argmax(dim=1).numpy()
    chosen = pruning.balanced_sample(classifier, inputs, count)
    taken, there = np.bincount(answers[chosen], minlength=4), np.bincount(answers, minlength=4)
    assert len(set(chosen)) == min(count, len(inputs))
    assert ((taken >= taken.max() - 1) | (taken == there)).all()
