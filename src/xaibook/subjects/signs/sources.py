"""The three public data sets of signs and lights."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from xaibook.core.datasets import Archive, DataSet, data_folder
from xaibook.core.errors import InputError
from xaibook.subjects.signs import layouts
from xaibook.subjects.signs.packs import Signs, join, read_pack, write_pack

_GTSRB_HOST = "https://sid.erda.dk/public/archives/daaeac0d7ce1152aea9b61d9f1e19370"
_GTSRB_MD5 = {
    "GTSRB_Final_Training_Images.zip": "f33fd80ac59bff73c82d25ab499e03a3",
    "GTSRB_Final_Test_Images.zip": "c7e4e6327067d32654124b0fe9e82185",
    "GTSRB_Final_Test_GT.zip": "fe31e9c9270bbcd7b84b7f21a9d9d9e5",
}
_GTSRB_FINAL, _GTSRB_FIRST_ROUND = (39_209, 12_630), 26_640
_LIGHTS_HOME = "https://github.com/udacity/iSDC-P5-traffic-light-classifier-starter-code"
_LIGHTS_COMMIT = "4aa5021368a0d220c035225676115fd476b906c0"
_LIGHTS_DIGEST = "4597873590919adec5e3dff4ee10b2e86eae3249511e901a24ecc98487be42d2"


def _pack_gtsrb(folder: Path, target: Path) -> None:
    signs = layouts.read_gtsrb(folder)
    target.mkdir()
    write_pack(signs[signs.splits == "test"], target / "gtsrb32_test.npz")
    for part in range(3):
        rows = (signs.splits == "train") & (signs.tracks % 1000 % 3 == part)
        if rows.any():
            write_pack(signs[rows], target / f"gtsrb32_train_{part}.npz")


def _pack(reader: Callable[[Path], Signs], folder: Path, target: Path) -> None:
    write_pack(reader(folder), target)


def _verify_lights(pack: Path) -> None:
    """GitHub rebuilds its zip files at will, so the checksum is of the contents."""
    if read_pack(pack).digest() != _LIGHTS_DIGEST:
        raise InputError(
            "The downloaded lights do not have the expected checksum. Nothing was saved. "
            f"To use them anyway, download {_LIGHTS_HOME} and pass --from."
        )


GTSRB = DataSet(
    name="gtsrb",
    description="51,839 German traffic signs",
    credit="Stallkamp, Schlipsing, Salmen and Igel (2012). Free to use; please cite.",
    homepage="https://benchmark.ini.rub.de/gtsrb_dataset.html",
    pattern="gtsrb/gtsrb32_*.npz",
    target="gtsrb",
    convert=_pack_gtsrb,
    archives=tuple(Archive(f"{_GTSRB_HOST}/{n}", f"md5:{md5}") for n, md5 in _GTSRB_MD5.items()),
)
LIGHTS = DataSet(
    name="lights",
    description="1,484 traffic lights",
    credit="MIT's self-driving car course, by way of Udacity. CC BY-SA 4.0.",
    homepage=_LIGHTS_HOME,
    pattern="lights/lights32.npz",
    target="lights/lights32.npz",
    convert=partial(_pack, layouts.read_mit_lights),
    archives=(Archive(f"{_LIGHTS_HOME}/archive/{_LIGHTS_COMMIT}.zip", None),),
    verify=_verify_lights,
)
LISA = DataSet(
    name="lisa",
    description="Traffic lights for testing only (download by hand)",
    credit="Jensen, Philipsen, Møgelmose, Moeslund and Trivedi (2016). CC BY-NC-SA 4.0.",
    homepage="https://www.kaggle.com/datasets/mbornoe/lisa-traffic-light-dataset",
    pattern="lights/lisa32.npz",
    target="lights/lisa32.npz",
    convert=partial(_pack, layouts.read_lisa),
)
DATASETS = (GTSRB, LIGHTS, LISA)


def gtsrb_notes(signs: Signs) -> tuple[str, ...]:
    """Which GTSRB these images are, unless they are the whole final set."""
    training, test = (int((signs.splits == split).sum()) for split in ("train", "test"))
    if (training, test) == _GTSRB_FINAL:
        return ()
    which = "a part of GTSRB"
    if training == _GTSRB_FIRST_ROUND:
        which = "the training set of the competition's first round, which torchvision downloads"
    return (
        f"This is {which}: {training:,} training and {test:,} test images. The final set, which "
        f"the stored networks were trained on, has {_GTSRB_FINAL[0]:,} and {_GTSRB_FINAL[1]:,}. "
        "To get it, run `xaibook data fetch gtsrb --force`.",
    )


def read(dataset: DataSet) -> Signs:
    """All the images of a data set that has been fetched."""
    files = dataset.files()
    if not files:
        raise InputError(
            f"{dataset.name} is not in {data_folder()}. Run `xaibook data fetch {dataset.name}`, "
            "or point XAIBOOK_DATA at the folder that has it."
        )
    return join([read_pack(path) for path in files]).in_order()
