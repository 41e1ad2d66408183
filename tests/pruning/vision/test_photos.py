"""Folders of photographs, and tables of their labels, as people really keep them."""

import json

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import save_file

from xaibook import InputError
from xaibook.pruning import Pretrained, load
from xaibook.pruning.vision.labels import folder_labels, table_labels
from xaibook.pruning.vision.photos import image_files, read_photo, read_photos
from xaibook.pruning.vision.preprocessing import CentreCrop

NAMES = ["tench, Tinca tinca", "Great white shark", "crane", "crane"]
MODULE = """
from torch import nn
from xaibook.pruning.vision.preprocessing import CentreCrop

def bare():
    head = nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(32, 3)
    return nn.Sequential(nn.Conv2d(3, 32, 4, 4), nn.ReLU(), *head)

def with_crop():
    return bare(), CentreCrop(16)
"""


def picture(seed, size=(40, 30)):
    pixels = np.random.default_rng(seed).integers(256, size=(3, 4, 3), dtype=np.uint8)
    return Image.fromarray(pixels).resize(size, Image.Resampling.BILINEAR)


def test_every_way_of_saving_a_picture_reads_alike(tmp_path):
    colour, turned = picture(0), Image.Exif()
    grey, turned[0x0112] = colour.convert("L"), 6
    colour.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "turned.png", exif=turned)
    colour.convert("RGBA").save(tmp_path / "alpha.PNG")
    colour.convert("CMYK").save(tmp_path / "print.tif")
    colour.save(tmp_path / "really-png.jpg", "png")
    grey.save(tmp_path / "grey.png")
    Image.fromarray(np.asarray(grey, np.uint16) * 257).save(tmp_path / "grey-16.png")
    Image.fromarray(np.asarray(grey, np.float32) / 255).save(tmp_path / "grey-float.tiff")
    assert len(image_files(tmp_path)) == 7
    for file in image_files(tmp_path):
        expected = grey.convert("RGB") if "grey" in file.name else colour
        assert np.array_equal(read_photo(file), expected), file


def test_bad_files_are_named_and_the_rest_are_read(tmp_path):
    for number, size in enumerate([(40, 30), (9, 200), (500, 480)]):
        picture(number, size).save(tmp_path / f"{number}.jpg")
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "2.jpg").read_bytes()[:2000])
    for name in ("text.png", "._0.jpg", "notes.txt"):
        (tmp_path / name).write_text("no picture")
    photos = read_photos(image_files(tmp_path), CentreCrop(16), 100)
    assert sorted(file.name for file in photos.files) == ["0.jpg", "1.jpg", "2.jpg"]
    assert torch.equal(photos.inputs[0], CentreCrop(16)(read_photo(photos.files[0])))
    [note] = photos.notes
    assert "cut.jpg" in note
    assert "text.png" in note
    assert "._0" not in note


def test_preprocessing_that_keeps_proportions_still_gives_one_size(tmp_path):
    for number, size in enumerate([(40, 30), (20, 50)]):
        picture(number, size).save(tmp_path / f"{number}.png")
    assert len(read_photos(image_files(tmp_path), np.array, 100).inputs) == 2


@pytest.mark.parametrize(
    "text",
    [
        "file,label\na/one.jpg,0\ntwo.JPG,1\n",
        "My labels\n\nLabel;File\n0;A\\ONE.jpg\n\n1;two\n",
        "filename,class\n/elsewhere/set/a/one.jpg,Tench\n../set/b/two.jpg,great_white_shark\n",
    ],
)
def test_labels_are_found_however_they_are_written(tmp_path, text):
    folder = tmp_path / "set"
    folder.mkdir()
    files = [folder / name for name in ("a/one.jpg", "b/one.jpg", "b/two.jpg")]
    (folder / "labels.csv").write_text(text)
    found = table_labels(folder / "labels.csv", folder, files, NAMES)
    assert found == ({files[0]: 0, files[2]: 1}, [])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("one.jpg,0", "Several images have that name"),
        ("two.jpg,0\ntwo.jpg,1", "listed twice"),
        ("two.jpg,tench\na/one.jpg,crane", "Several of the model's classes"),
        ("two.jpg,tench\na/one.jpg,dodo", "No class of the model"),
    ],
)
def test_an_ambiguous_label_is_refused(tmp_path, rows, message):
    files = [tmp_path / name for name in ("a/one.jpg", "b/one.jpg", "b/two.jpg")]
    (tmp_path / "labels.csv").write_text(f"file,label\n{rows}\n")
    with pytest.raises(InputError, match=message):
        table_labels(tmp_path / "labels.csv", tmp_path, files, NAMES)


def test_folders_give_labels_only_if_they_are_the_models_classes(tmp_path):
    files = [
        tmp_path / name for name in ("tench/1.jpg", "great-white-shark/1.jpg", "holiday/1.jpg")
    ]
    assert list(folder_labels(tmp_path, files[:2], NAMES).values()) == [0, 1]
    assert not folder_labels(tmp_path, files, NAMES)


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "my_network.py").write_text(MODULE)
    for number in range(60):
        folder = tmp_path / ("photos" if number < 40 else "scored")
        folder.mkdir(exist_ok=True)
        picture(number).save(folder / f"{number}.png")
    (tmp_path / "labels.csv").write_text(
        "file,label\n" + "".join(f"{n}.png,{n % 3}\n" for n in range(40, 60))
    )
    model = __import__("my_network").bare()
    save_file(model.state_dict(), "weights.safetensors")
    return model


@pytest.mark.full
def test_the_command_prunes_a_function_and_its_weights(project, xaibook, tmp_path):
    (tmp_path / "photos" / "broken.jpg").write_text("")
    words = (
        "prune my_network:with_crop --weights weights.safetensors --images photos --keep-macs 0.5"
    )
    run = xaibook(
        *words.split(), "--labels", "labels.csv", "--out", "small", "--html", "r.html", "--json"
    )
    report = json.loads(run.stdout)
    inputs = torch.stack([CentreCrop(16)(picture(number)) for number in range(40, 60)])
    for when, model in (("before", project), ("after", load("small", project))):
        right = model(inputs).argmax(dim=1) == torch.arange(40, 60) % 3
        assert report[f"accuracy_{when}"] == int(right.sum()) / 20
    assert report["macs_after"] == report["macs_before"] / 2
    assert len(report["curve"]) == 1
    assert "broken.jpg" in report["notes"][0]
    assert len(list((tmp_path / "small").glob("*.onnx"))) == 3


@pytest.mark.full
def test_an_output_option_changes_no_result(project, xaibook, monkeypatch):
    monkeypatch.setattr("statistics.median", lambda times: 0.001)  # Latencies differ by run.
    command = "prune my_network:with_crop --weights weights.safetensors --images photos --json"
    plain, with_page = (xaibook(*command.split(), *more) for more in ([], ["--html", "r.html"]))
    assert json.loads(plain.stdout) == json.loads(with_page.stdout)


def test_the_folders_in_a_table_count_and_rows_that_match_nothing_are_named(project, tmp_path):
    source = Pretrained("my_network:with_crop")
    for number in range(40):
        folder = tmp_path / "data" / ("train" if number < 20 else "test") / "cats"
        folder.mkdir(parents=True, exist_ok=True)
        picture(number).save(folder / f"{number % 20}.png")
    files = [f"test/cats/{number}.png" for number in range(20)]
    scores = source.model(source.inputs(*(f"data/{file}" for file in files)))
    rows = [f"{file},{row.argmax()}" for file, row in zip(files, scores, strict=True)]
    table = tmp_path / "data" / "labels.csv"
    table.write_text("\n".join(["file,label", *rows, "test/gone.png,0"]))
    result = source.prune("data/train", labels=table, keep_macs=1, candidates=False)
    assert (result.accuracy.before, result.agreement.inputs) == (1, 20)
    assert "match no image: test/gone.png." in " ".join(result.notes)
    with pytest.raises(InputError, match="None of the files"):
        source.prune("photos", test="data/train", labels=table, keep_macs=1)


@pytest.mark.parametrize(
    ("preprocess", "message"),
    [
        (lambda image: image, "returns the type Image"),
        (lambda image: {"pixel_values": np.array(image)}, "returns the type dict"),
        (lambda image: image.shape, "fails on a Pillow image"),
    ],
)
def test_preprocessing_that_gives_no_tensor_is_the_stated_cause(tmp_path, preprocess, message):
    picture(0).save(tmp_path / "0.png")
    with pytest.raises(InputError, match=message):
        read_photos(image_files(tmp_path), preprocess, 10)


def test_a_linked_subfolder_is_read_once(tmp_path):
    for name in ("photos", "elsewhere"):
        (tmp_path / name).mkdir()
        picture(0).save(tmp_path / name / "0.png")
    (tmp_path / "photos" / "more").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere" / "back").symlink_to(tmp_path / "photos")
    assert [file.parent.name for file in image_files(tmp_path / "photos")] == ["photos", "more"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("my_network:bare", "Give --images"),
        ("my_network:bare --images nowhere", "no folder nowhere"),
        ("my_network:missing --images photos", "Cannot call"),
        ("resnet18 --images photos", "timm/resnet18.a1_in1k"),
        ("photos --images photos", "has no config.json"),
        ("my_network:bare --images photos --weights labels.csv", "never opened"),
        ("my_network:bare --images photos --keep-macs 0.5 --min-agreement 0.9", "Leave out"),
        ("my_network:bare --images photos --out .", "config.json would be replaced"),
        (". --images photos", "code that comes with a model is never run"),
        ("--images photos", "Name the model"),
        ("--labels labels.csv", "needs a model"),
    ],
)
def test_the_command_explains_bad_input(project, xaibook, tmp_path, words, message):
    (tmp_path / "config.json").write_text('{"model_type": "mine", "architectures": ["pipeline"]}')
    run = xaibook("prune", *words.split())
    assert run.returncode == 2
    assert message in run.stderr
