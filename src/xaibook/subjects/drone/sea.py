"""SeaDronesSee: real drone footage of open water, as COCO ground truth and a detector's results."""

import shutil
from pathlib import Path

from xaibook.core.datasets import Archive, DataSet
from xaibook.core.errors import InputError

TRUTH, RESULTS = "instances_val.json", "result_all_classes.json"
_ONE_CLASS = "result_only_non-water.json"
_FOLDER = (
    "https://raw.githubusercontent.com/Ben93kie/SeaDronesSee/"
    "8062b5df484bfeab7ebb8c039ca535dee05b6d8e/OD/evaluation%20of%20OD%20V2/required%20files"
)
_SHA256 = {
    TRUTH: "9e965c832263e6b9b9dd299637833e5b93924ecf9a1780b16fbd7c53e4a63f5e",
    RESULTS: "eaf08a9f94b4f18ccb053c5de2f50fcb28e748e09ea1bf0f9ebea638ffee2e1d",
    _ONE_CLASS: "4b6433c7d384beeca26c05266a3d16188e243497d48702c866e0990889872b33",
}


def _copy(folder: Path, target: Path) -> None:
    results = min(folder.rglob(RESULTS), default=None)
    if results is None or not all(results.with_name(name).is_file() for name in _SHA256):
        raise InputError(f"SeaDronesSee needs one folder with {', '.join(_SHA256)}.")
    target.mkdir()
    for name in _SHA256:
        shutil.copyfile(results.with_name(name), target / name)


SEADRONESSEE = DataSet(
    name="seadronessee",
    description="9,630 swimmers, boats and buoys seen from drones, and two detectors' results",
    credit="Varga, Kiefer, Messmer and Zell (2022). CC0.",
    homepage="https://github.com/Ben93kie/SeaDronesSee",
    pattern="seadronessee/*.json",
    target="seadronessee",
    convert=_copy,
    archives=tuple(
        Archive(f"{_FOLDER}/{name}", f"sha256:{digest}") for name, digest in _SHA256.items()
    ),
)
