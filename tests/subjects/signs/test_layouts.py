"""The readers, through ``xaibook data fetch --from``, on small copies of each layout."""

import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from xaibook.subjects.signs import layouts, sources

LISA_HEADER = (
    "Filename;Annotation tag;Upper left corner X;Upper left corner Y;"
    "Lower right corner X;Lower right corner Y"
)


def paint(path, shade):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (40, 30), (shade, 0, 0)).save(path)


def write(path, *lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes("\r\n".join(lines).encode())


@pytest.fixture
def official(tmp_path):
    root = tmp_path / "official"
    for label in (0, 14):
        folder = root / "GTSRB" / "Final_Training" / "Images" / f"{label:05}"
        names = ["00000_00000.ppm", "00001_00000.ppm"]
        for name in names:
            paint(folder / name, label)
        write(folder / f"GT-{label:05}.csv", "Filename;ClassId", *(f"{n};{label}" for n in names))
    paint(root / "GTSRB/Final_Test/Images/00000.ppm", 14)
    write(root / "GTSRB/Final_Test/Images/GT-final_test.test.csv", "Filename;Width", "00000.ppm;40")
    write(root / "GT-final_test.csv", "Filename;ClassId", "00000.ppm;14")
    return root


@pytest.fixture
def kaggle(tmp_path):
    root = tmp_path / "kaggle"
    rows = {f"Train/{c}/{c:05}_{track:05}_00000.png": c for c in (0, 14) for track in (0, 1)}
    for name, label in (rows | {"Test/00000.png": 14, "Meta/0.png": 0}).items():
        paint(root / name, label)
    write(root / "Train.csv", "ClassId,Path", *(f"{c},{name}" for name, c in rows.items()))
    write(root / "Test.csv", "ClassId,Path", "14,Test/00000.png")
    return root


def test_the_first_rounds_gtsrb_is_told_from_the_final_one():
    def notes(training):
        splits = np.repeat(["train", "test"], [training, 12_630])
        return sources.gtsrb_notes(SimpleNamespace(splits=splits))

    assert "the competition's first round" in notes(26_640)[0]
    assert not notes(39_209)


@pytest.mark.parametrize("layout", ["official", "kaggle"])
def test_gtsrb_keeps_labels_splits_and_tracks(xaibook, request, layout):
    run = xaibook("data", "fetch", "gtsrb", "--from", request.getfixturevalue(layout))
    assert "gtsrb: 5 images" in run.stdout
    assert "a part of GTSRB: 4 training and 1 test images" in run.stdout
    signs = sources.read(sources.GTSRB)
    assert signs.splits.tolist() == ["test", "train", "train", "train", "train"]
    assert signs.tracks.tolist() == [-1, 0, 1, 14000, 14001]
    assert signs.labels.tolist() == signs.images[:, 0, 0, 0].tolist() == [14, 0, 0, 14, 14]
    assert "gtsrb (present)" in xaibook("data", "list").stdout


def truncate(path):
    path.write_bytes(path.read_bytes()[:100])


def relabel(path):
    path.write_bytes(path.read_bytes().replace(b";14", b";43"))


def drop_last_row(path):
    path.write_bytes(path.read_bytes().rpartition(b"\r\n")[0])


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        ("00001_00000.ppm", truncate, "00001_00000.ppm is not a readable image"),
        ("00000.ppm", lambda path: path.write_text("<html>"), "00000.ppm is not a readable image"),
        ("GT-00014.csv", lambda path: path.unlink(), "label file GT-00014.csv is missing"),
        ("GT-final_test.csv", lambda path: path.unlink(), "GTSRB_Final_Test_GT.zip"),
        ("00001_00000.ppm", lambda path: path.unlink(), "line 3: there is no image"),
        ("GT-final_test.csv", relabel, "line 2: ClassId is 43"),
        ("GT-00014.csv", drop_last_row, "00001_00000.ppm has no label"),
        ("Final_Test", shutil.rmtree, "no GTSRB test images"),
    ],
)
def test_a_spoilt_download_is_refused_and_nothing_is_written(
    xaibook, official, tmp_path, name, spoil, message
):
    spoil(next(official.rglob(name)))
    run = xaibook("data", "fetch", "gtsrb", "--from", official)
    assert (run.returncode, run.stdout) == (2, "")
    assert message in run.stderr
    assert list(tmp_path.iterdir()) == [official]


def test_lights_take_their_class_from_their_folder(tmp_path):
    for shade, name in enumerate(
        ["Test/Green/a.PNG", "training/red/b.png", "training/yellow/c.png"]
    ):
        paint(tmp_path / name, shade)
    (tmp_path / "training/red/._b.png").write_text("macOS leaves these")
    lights = layouts.read_mit_lights(tmp_path)
    assert lights.labels.tolist() == [44, 43, 43]
    assert lights.splits.tolist() == ["test", "train", "train"]


def test_lisa_crops_each_box_and_ignores_the_folder_in_its_table(tmp_path):
    frame = np.zeros((20, 40, 3), np.uint8)
    frame[:, 20:] = 200
    Image.fromarray(frame).save(tmp_path / "dayClip6--00001.png")
    write(
        tmp_path / "Annotations" / "frameAnnotationsBOX.csv",
        LISA_HEADER,
        "dayTraining/dayClip6--00001.png;stopLeft;2;2;8;14",
        "dayTraining/dayClip6--00001.png;go;30;5;45;15",
    )
    lights = layouts.read_lisa(tmp_path)
    assert lights.labels.tolist() == [43, 44]
    assert lights.sizes.tolist() == [[6, 12], [10, 10]]
    assert lights.images.mean(axis=(1, 2, 3)).tolist() == [0, 200]


@pytest.fixture
def samples(real_data):
    if not (folder := real_data / "sign-layouts").exists():
        pytest.skip(f"needs samples of the downloads in {folder}")
    return folder


def test_real_lisa_crops_look_most_like_those_of_neighbouring_frames(samples):
    """The pack skips frames, the sample's among them, so no crop is there exactly."""
    found, packed = layouts.read_lisa(samples / "lisa"), sources.read(sources.LISA)
    assert set(found.labels) == {43, 44}
    for image, label, name in zip(found.images, found.labels, found.filenames, strict=True):
        nearest = np.abs(packed.images - image.astype(int)).mean(axis=(1, 2, 3)).argmin()
        (clip, frame), (their_clip, their_frame) = (
            each.removesuffix(".jpg").split("--") for each in (name, packed.filenames[nearest])
        )
        assert (clip, label) == (their_clip, packed.labels[nearest])
        assert abs(int(frame) - int(their_frame)) <= 10


@pytest.mark.parametrize(
    ("folder", "reader", "dataset"),
    [
        ("official", layouts.read_gtsrb, sources.GTSRB),
        ("kaggle", layouts.read_gtsrb, sources.GTSRB),
        ("mit_lights", layouts.read_mit_lights, sources.LIGHTS),
    ],
)
def test_real_samples_give_the_images_in_the_packs(samples, folder, reader, dataset):
    found, packed = reader(samples / folder), sources.read(dataset)
    assert len(set(found.labels)) > 1
    for image, label, split, size in zip(
        found.images, found.labels, found.splits, found.sizes, strict=True
    ):
        alike = (packed.labels == label) & (packed.splits == split) & (packed.sizes == size).all(1)
        assert np.abs(packed.images[alike] - image.astype(int)).mean(axis=(1, 2, 3)).min() < 0.5
