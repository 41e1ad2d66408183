"""``xaibook trees`` on policies whose rule is known, and on recordings as people save them."""

import json
import pickle
import shutil
import tracemalloc

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from PIL import Image
from playwright.sync_api import expect

from xaibook import InputError
from xaibook.studies.trees.commands import record
from xaibook.studies.trees.policies import stored_policy
from xaibook.trees import explain
from xaibook.trees.preview import SHOWN_FRAMES

HEIGHT, WIDTH, FRAMES = 12, 30, 120
PLATFORM, GROUND = (107, 0, 4), (0, 96, 107)


def write_policy(path, camera=(3, HEIGHT, WIDTH), others=None, output="discrete_actions"):
    """Action 1 when over half of the East is white. Any other input adds its first number."""
    inputs = ({"obs_0": camera} if camera else {}) | (others or {})
    east = np.zeros((HEIGHT, WIDTH))
    east[4:8, 20:] = 1 / 40
    weights = [np.eye(1, np.prod(shape)).ravel() for shape in inputs.values()]
    if camera:
        last = camera[2] < camera[0]
        channels = camera[2 if last else 0]
        weights[0] = np.stack([east / channels] * channels, axis=2 if last else 0).ravel()
    row = np.concatenate(weights)
    stored = {"w": np.stack([0 * row, row], axis=1), "b": [0.51, 0]}
    nodes = [helper.make_node("Flatten", [name], [f"flat {name}"]) for name in inputs] + [
        helper.make_node("Concat", [f"flat {name}" for name in inputs], ["all"], axis=1),
        helper.make_node("Gemm", ["all", "w", "b"], ["z"]),
        helper.make_node("ArgMax" if "discrete" in output else "Identity", ["z"], [output]),
    ]
    graph = helper.make_graph(
        nodes,
        "planted",
        [helper.make_tensor_value_info(n, 1, ["batch", *shape]) for n, shape in inputs.items()],
        [helper.make_empty_tensor_value_info(output)],
        [numpy_helper.from_array(np.float32(value), name) for name, value in stored.items()],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 9)]), path)
    return path


@pytest.fixture
def policy(tmp_path):
    return write_policy(tmp_path / "policy.onnx")


@pytest.fixture
def folder(tmp_path):
    """The authors' layout and colours, with no other file: a white box on black ground."""
    folder, random = tmp_path / "frames", np.random.default_rng(0)
    folder.mkdir()
    for number in range(FRAMES):
        box = np.zeros((HEIGHT, WIDTH, 1), bool)
        top, left = random.integers((0, 10), (6, 25))
        box[top : top + 6, left : left + 10] = True
        for kind, colours in (("i", ((255,) * 3, (0,) * 3)), ("s", (PLATFORM, GROUND))):
            Image.fromarray(np.uint8(np.where(box, *colours))).save(
                folder / f"{number:06d}_{kind}.png"
            )
    return folder


def test_without_masks_the_scenes_colours_are_the_classes(policy, folder):
    with_masks = explain(policy, folder)
    for path in folder.glob("*_s.png"):
        path.unlink()
    found = explain(policy, folder)
    assert found.document()["classes"] == {"black": [0, 0, 0], "white": [255, 255, 255]}
    assert found.widget().data["colours"] == [(0, 0, 0), (255, 255, 255)]
    assert found.branches[0].fidelity == with_masks.branches[0].fidelity > 0.95
    [condition] = found.branches[0].rules[0]["conditions"]
    assert condition["region"] == "East"
    with pytest.raises(InputError, match="names the colours of masks"):
        explain(policy, folder, classes={"box": (255, 255, 255)})


def test_a_policy_that_takes_pixels_up_to_255_is_caught(xaibook, policy, folder):
    expected = explain(policy, folder).branches[0].rules
    model = onnx.load(policy)
    weights = model.graph.initializer[0]
    weights.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(weights) / 255, "w"))
    onnx.save(model, policy)
    run = xaibook("trees", policy, folder)
    assert (run.returncode, "0-255" in run.stderr) == (2, True)
    assert explain(policy, folder, pixels="0-255").branches[0].rules == expected
    assert explain(policy, folder, pixels="0-1").branches[0].majority == 1


def rewrite(folder, pattern, change):
    for path in folder.glob(pattern):
        change(Image.open(path).copy()).save(path)


def recolour(folder, old, new):
    rewrite(
        folder,
        "*_s.png",
        lambda m: Image.fromarray(
            np.uint8(np.where((np.array(m) == old).all(2, keepdims=True), new, m))
        ),
    )


@pytest.mark.parametrize("camera", [(3, HEIGHT, WIDTH), (HEIGHT, WIDTH, 3), (1, HEIGHT, WIDTH)])
def test_the_planted_rule_is_found_from_the_authors_layout_alone(xaibook, folder, camera, tmp_path):
    run = xaibook("trees", write_policy(tmp_path / "p.onnx", camera), folder, "--json")
    document = json.loads(run.stdout)
    (branch,) = document["branches"]
    assert (document["validation"], document["frames"]) == ("blocks", FRAMES)
    assert (branch["name"], len(branch["rules"])) == ("branch 0", 2)
    assert 0.5 <= branch["majority"] < 0.7 < 0.98 < branch["fidelity"] <= branch["high"]
    (condition,) = branch["rules"][0]["conditions"]
    assert condition["region"] == "East"
    assert (condition["above"] or condition["at_most"]) == pytest.approx(0.5, abs=0.03)


def upper_case(folder):
    for path in list(folder.iterdir()):
        path.rename(path.with_name(path.name.upper()))


def unpadded_from_seven(folder):
    for path in list(folder.iterdir()):
        path.rename(path.with_name(f"{int(path.name[:6]) * 5 + 7}{path.name[6:]}"))


def with_litter(folder):
    for name in ("._000001_i.png", "000001_i.png.meta", "Thumbs.db", "000003_o.png"):
        (folder / name).write_text("x")


@pytest.mark.parametrize(
    "change",
    [
        upper_case,
        unpadded_from_seven,
        with_litter,
        lambda folder: rewrite(folder, "*.png", lambda image: image.convert("RGBA")),
        lambda folder: rewrite(folder, "*_s.png", lambda image: image.quantize()),
        lambda folder: rewrite(folder, "*_i.png", lambda image: image.convert("L")),
    ],
)
def test_other_ways_to_save_give_the_same_result(policy, folder, change):
    clean = explain(policy, folder).document()
    change(folder)
    assert explain(policy, folder).document() == clean


def test_any_classes_and_names_from_flags_or_from_the_recording(xaibook, policy, folder):
    recolour(folder, PLATFORM, (255, 0, 16))
    recolour(folder, GROUND, (9, 9, 9))
    flags = ["--class", "wall=#FF0010", "--class", "floor = 9", "--actions", "door=wait, open"]
    by_flags = xaibook("trees", policy, folder, *flags).stdout
    assert "door: fidelity" in by_flags
    assert "open when the" in by_flags
    legend = {"classes": {"wall": [255.0, 0, "16"], "floor": [9, 9, 9]}}
    legend["branches"] = [{"name": "door", "actions": ["wait", "open"]}]
    (folder / "recording.json").write_text(json.dumps(legend), encoding="utf-8-sig")
    assert xaibook("trees", policy, folder).stdout == by_flags


def test_episodes_are_held_out_whole(tmp_path, folder):
    """Each episode repeats one frame, and its label is a coin toss that the mask cannot see."""
    policy = write_policy(tmp_path / "p.onnx", others={"obs_1": (1,)})
    episodes = np.arange(FRAMES) % 40
    for number, kind in ((n, k) for n in range(40, FRAMES) for k in "is"):
        shutil.copy(folder / f"{number % 40:06d}_{kind}.png", folder / f"{number:06d}_{kind}.png")
    np.save(folder / "obs_1.npy", np.random.default_rng(0).choice([-9, 9], 40)[episodes])
    assert explain(policy, folder, leaves=64).branches[0].fidelity > 0.8

    rows = "".join(f"run {episode};{number}\n\n" for number, episode in enumerate(episodes))
    (folder / "Frames.CSV").write_text(f"My recording\nEpisode;Frame\n{rows}")
    honest = explain(policy, folder, leaves=64)
    assert honest.validation == "episodes"
    assert honest.branches[0].fidelity < 0.7
    assert any("not clearly better" in note for note in honest.notes)


def test_other_inputs_are_asked_for_by_name_and_then_read(tmp_path, folder):
    policy = write_policy(tmp_path / "p.onnx", others={"obs_1": (3, 5, 7), "obs_2": (2,)})
    with pytest.raises(
        InputError, match=r"obs_1 \(3, 5, 7\).*NNNNNN_obs_1.png.*obs_2_0 to obs_2_1"
    ):
        explain(policy, folder)
    for number in range(FRAMES):
        Image.new("RGB", (7, 5), "white").save(folder / f"{number:06d}_obs_1.png")
    np.save(folder / "obs_2.npy", np.tile([-0.25, 3], (FRAMES, 1)))
    assert explain(policy, folder).branches[0].rules[0]["text"] == "action 1 always"

    np.save(folder / "obs_2.npy", np.tile([-1.25, 3], (FRAMES, 1)))
    from_array = explain(policy, folder).document()
    (condition,) = from_array["branches"][0]["rules"][0]["conditions"]
    assert abs((condition["above"] or condition["at_most"]) - 0.5) == pytest.approx(0.26, abs=0.04)
    (folder / "obs_2.npy").unlink()
    rows = "".join(f"{number};3;-1,25\n" for number in range(FRAMES))
    (folder / "obs_2.csv").write_text(f"frame;OBS_2_1;OBS_2_0\n{rows}")
    assert explain(policy, folder).document() == from_array


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (
            lambda path: np.save(path, np.zeros((FRAMES - 1, 2))),
            r"needs numbers of shape \(120, 2\)",
        ),
        (lambda path: np.save(path, np.full((FRAMES, 2), np.nan)), "NaN"),
        (lambda path: np.save(path, np.full((FRAMES, 2), None)), "not a whole array of numbers"),
        (lambda path: path.write_bytes(pickle.dumps([1])), "not a whole array of numbers"),
    ],
)
def test_a_bad_array_is_refused(tmp_path, folder, write, message):
    write(folder / "obs_1.npy")
    with pytest.raises(InputError, match=message):
        explain(write_policy(tmp_path / "p.onnx", others={"obs_1": (2,)}), folder)


def writing(name, text):
    return lambda folder: (folder / name).write_text(text)


def deleting(pattern):
    return lambda folder: [path.unlink() for path in folder.glob(pattern)]


def resizing(pattern):
    return lambda folder: rewrite(folder, pattern, lambda image: image.resize((12, 30)))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (deleting("00001?_s.png"), "no class mask for 10 of its 120 frames"),
        (deleting("000017_s.png"), "The first missing is 000017_s.png"),
        (deleting("000017_i.png"), "no camera frame for 1 of"),
        (deleting("*"), "has no camera frames"),
        (shutil.rmtree, "There is no folder"),
        (resizing("000099_s.png"), "000099_s.png is 12 wide and 30 high, but a mask must match"),
        (resizing("*.png"), "the policy's camera obs_0 is 30 wide and 12 high"),
        (lambda folder: recolour(folder, GROUND, (1, 2, 3)), "mostly unknown colours: 8"),
        (
            lambda f: [recolour(f, GROUND, (0, 0, 0)), recolour(f, PLATFORM, (1, 2, 3))],
            "led by (1, 2, 3)",
        ),
        (writing("000005_i.png", "no picture"), "000005_i.png is not a whole picture"),
        (writing("5_i.png", ""), "both 000005_i.png and 5_i.png"),
        (lambda f: (f / "000005_s.png").rename(f / "000005_s.jpg"), "Save masks as PNG"),
        (writing("frames.csv", "frame,episode\n0,a\n"), "no row for frame 1"),
        (writing("frames.csv", "frame,episode\n0,a\n0,b\n"), "line 3: frame 0 is listed twice"),
        (writing("recording.json", "{"), "not valid JSON"),
        (writing("recording.json", '{"format": 2}'), "format 2. Upgrade"),
        (writing("recording.json", '{"colours": {}}'), "colours is wrong"),
        (writing("recording.json", '{"classes": {"a": [0, 0.5, 1]}}'), "classes.a.1 is wrong"),
        (writing("recording.json", '{"classes": {"a": [0,0,0], "b": [0,0,0]}}'), "both have"),
        (
            writing("recording.json", '{"branches": [{"name": "a", "actions": ["x"]}]}'),
            "the policy's are [2]",
        ),
    ],
)
def test_a_faulty_recording_gets_a_message_that_names_the_cause(
    xaibook, policy, folder, damage, message
):
    damage(folder)
    run = xaibook("trees", policy, folder)
    assert (run.returncode, run.stdout) == (2, "")
    assert message in run.stderr


@pytest.mark.parametrize(
    ("kind", "flags", "message"),
    [
        ({"camera": None, "others": {"obs_0": (4,)}}, [], "has no camera"),
        ({"output": "continuous_actions"}, [], "has no discrete branch"),
        ({}, ["--method", "gradcam"], "A map needs a convolution"),
        ({}, ["--alpha", "2"], "the naive method has none"),
        ({}, ["--leaves", "1"], "leaves is 1"),
        ({}, ["--class", "red"], "needs a name of its own"),
        ({}, ["--class", "red=1,2"], "must be R,G,B"),
    ],
)
def test_an_unfit_policy_or_option_is_named(xaibook, folder, tmp_path, kind, flags, message):
    run = xaibook("trees", write_policy(tmp_path / "p.onnx", **kind), folder, *flags)
    assert run.returncode == 2
    assert message in run.stderr


def test_a_few_unknown_colours_are_left_out_and_reported(policy, folder):
    rewrite(folder, "*_s.png", lambda mask: mask.paste((5, 6, 7), (0, 0, 3, 12)) or mask)
    assert any("10%" in note and "(5, 6, 7)" in note for note in explain(policy, folder).notes)


@pytest.mark.full
def test_memory_does_not_grow_with_the_images(tmp_path):
    policy, peaks = stored_policy("simple-64"), []
    for frames in (300, 900):
        record(policy, tmp_path / str(frames), frames, seed=0)
        tracemalloc.start()
        explain(policy, tmp_path / str(frames))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 0.15 * 600 * 64 * 64 * 3


@pytest.mark.slow
def test_the_explorers_tally_counts_the_frames_on_which_its_trees_agree(policy, folder):
    rewrite(folder, "00000?_i.png", lambda picture: picture.point(lambda level: 255))
    explorer = explain(policy, folder, leaves=2).widget()
    ((view,),), wrong = explorer.data["settings"], np.flatnonzero(~explorer.agreed())
    assert 0 < len(wrong) == FRAMES - view["agreeing"]
    assert wrong.max() < 10  # Only those cameras no longer match their masks.


def test_the_widget_shows_the_reports_own_trees_and_needs_no_file(policy, folder):
    explanation = explain(policy, folder)
    policy.unlink()
    shutil.rmtree(folder)
    data = explanation.widget().data
    [[view]] = data["settings"]
    [branch] = explanation.branches
    assert len(data["cameras"]) == len(data["masks"]) == SHOWN_FRAMES
    assert len(set(view["leaves"])) == len(branch.rules)
    assert view["agreeing"] == sum(rule["frames"] * rule["agreement"] for rule in branch.rules)


def test_the_report_follows_its_controls_and_keeps_names_as_text(xaibook, page, tmp_path):
    record(stored_policy("simple-64"), tmp_path / "frames", 150, seed=0, every_tick=False)
    hostile = "</script><img src=x onerror=alert(1)>"
    names = ["move=stop,forward,back", f"{hostile}=a,b,c", "jump=no,yes"]
    flags = [word for name in names for word in ("--actions", name)] + ["--method", "gradcam"]
    run = xaibook("trees", "simple-64", tmp_path / "frames", *flags, "--html", tmp_path / "r.html")
    assert "of the map's weight in" in " ".join(run.stdout.split())

    page.goto((tmp_path / "r.html").as_uri())
    expect(page.locator(".xw-action > p").nth(1)).to_contain_text(hostile)

    def shown():
        return (
            page.locator("canvas").nth(1).evaluate("canvas => canvas.toDataURL()"),
            page.locator(".xw-regions").nth(1).inner_html(),
            page.locator(".xw-tree .xw-lit").all_inner_texts(),
        )

    for name, value in (("frame", "12"), ("threshold", "3"), ("alpha", "3")):
        before = shown()
        page.fill(f"[name={name}]", value)
        assert all(now != then for now, then in zip(shown(), before, strict=True))
    for branch in page.locator(".xw-action").all():
        leaf = branch.locator(".xw-lit > b").inner_text()
        assert branch.locator("> p > b").inner_text().endswith(f": {leaf}")
    assert page.locator(".xw-tally").inner_text().count("of 450 answers") == 2
    assert not page.faults
