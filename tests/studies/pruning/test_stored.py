"""The stored results of chapter 3 are what today's code computes."""

import io
import json
import os
import subprocess
import sys

import pandas as pd
import pytest

from xaibook.core.files import project_folder
from xaibook.core.results import stored_file, stored_units
from xaibook.studies.pruning import ablation, budgets, networks, rankings
from xaibook.subjects.signs import stored
from xaibook.subjects.signs.network import predict
from xaibook.subjects.signs.splits import load_data

pytestmark = pytest.mark.full


def stored_table(study, unit, name):
    return pd.read_csv(stored_file(study.name, unit, name))


def recompute(study, unit, **changes):
    files = study.compute(**{**study.settings, **study.units[unit], **changes})
    return {name: pd.read_csv(io.BytesIO(files[name])) for name in files if name.endswith(".csv")}


@pytest.fixture(params=["drawn-0", "prystine-0"])
def network(request):
    if request.param != "drawn-0":
        request.getfixturevalue("real_data")
    return request.param


def test_the_stored_weights_give_the_stored_scores(network):
    scores = stored_table(networks.STUDY, network, "scores.csv").groupby("set")["correct"]
    model, data = stored.load_network(network), load_data(stored.source_of(network))
    for name, signs in networks.evaluation_sets(data).items():
        correct = (predict(model, signs.images) == signs.labels).sum()
        assert correct == pytest.approx(scores.sum()[name], abs=2)


def test_training_still_begins_as_the_stored_history_does():
    from xaibook.subjects.signs.training import Recipe, train

    def stop(row):
        raise StopIteration(row)

    data, recipe = load_data("drawn"), Recipe(**networks.STUDY.settings)
    assert recipe == Recipe()
    with pytest.raises(StopIteration) as first:
        train(data.training, data.validation, recipe, stop)
    history = stored_table(networks.STUDY, "drawn-0", "history.csv")
    assert first.value.value["loss"] == pytest.approx(history["loss"][0], rel=0.005)


def test_a_sample_of_the_last_layer_study(network):
    study = rankings.STUDY
    fresh = recompute(study, network, table_draws=2, draws=1, orders=1)
    for name, keys, column in [
        ("table1.csv", ["draw", "set", "removed"], "accuracy"),
        ("accuracy.csv", ["ranking", "seed", "repair", "removed"], "all"),
        ("kernels.csv", ["kernel"], "vagueness"),
    ]:
        now = fresh[name].set_index(keys)[column]
        then = stored_table(study, network, name).set_index(keys)[column].loc[now.index]
        assert (now - then).abs().mean() < 0.001


def test_a_sample_of_the_whole_network_study():
    study, unit = budgets.STUDY, "drawn-0-keep-40"
    now, then = recompute(study, unit)["scores.csv"], stored_table(study, unit, "scores.csv")
    pd.testing.assert_frame_equal(now, then, rtol=0, atol=0.02)


def test_a_sample_of_the_ablation():
    study, unit = ablation.STUDY, "digits-seed-0"
    now, then = recompute(study, unit)["arms.csv"], stored_table(study, unit, "arms.csv")
    pd.testing.assert_frame_equal(now, then, rtol=0.1)


def test_a_sample_of_the_imagenet_study(real_data, hub, tmp_path):
    """In a process of its own, since timm must stay off this one's path."""
    vision = project_folder() / ".venv" / "vision"
    if not (vision / "installed").exists():
        pytest.skip("needs timm: run `make test-full`")
    path = os.pathsep.join([str(vision), os.environ.get("PYTHONPATH", "")])
    command = f"-m xaibook reproduce imagenet-pruning --only deit-sample --out {tmp_path}"
    subprocess.run(
        [sys.executable, *command.split()], env=os.environ | {"PYTHONPATH": path}, check=True
    )
    now, then = (
        json.loads(file.read_bytes())
        for file in (
            tmp_path / "imagenet-pruning" / "deit-sample" / "report.json",
            stored_file("imagenet-pruning", "deit-sample", "report.json"),
        )
    )
    assert now["macs_after"] == pytest.approx(then["macs_after"], rel=0.01)
    assert now["explained_variance"] == pytest.approx(then["explained_variance"], abs=0.02)
    sizes = [[row["megabytes"] for row in report["candidates"]] for report in (now, then)]
    assert sizes[0] == pytest.approx(sizes[1], rel=0.02)


FAMILIES = {
    "prystine-2": "signs",
    "residual-0": "signs",
    "mobilenet": "mobile CNNs",
    "efficientnet": "mobile CNNs",
}


def families_helped(study, without, with_it):
    """Those in which the mean loss falls by more than the plain arm's spread over the seeds."""
    tables = {
        unit: pd.read_csv(folder / "arms.csv") for unit, folder in stored_units(study).items()
    }
    losses = pd.DataFrame({unit: rows.set_index("arm")["loss"] for unit, rows in tables.items()}).T
    models = losses.index.str.partition("-seed-").get_level_values(0)
    gains = (losses[without] - losses[with_it]).groupby(models).mean()
    helped = gains > losses["plain"].groupby(models).std()
    return {FAMILIES.get(model, model) for model in helped.index[helped]}


@pytest.mark.parametrize("arm", ["- importance", "- shrinkage", "- late_weight"])
def test_each_refinement_helps_two_families(arm):
    assert len(families_helped("pruning-ablation", arm, "plain")) >= 2


def test_a_late_weight_helps_no_model_that_it_is_kept_from():
    assert not families_helped("pruning-ablation", "plain", "+ late_weight")


def test_distilling_helps_the_sign_networks():
    assert "signs" in families_helped("pruning-ablation", "plain", "+ distillation")
