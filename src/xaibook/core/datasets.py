"""Real data sets: where they are kept, and downloading them with a checksum."""

import os
import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import platformdirs

from xaibook.core.errors import InputError
from xaibook.core.files import project_folder
from xaibook.core.outputs import atomic, files_in, require_writable
from xaibook.core.progress import is_watched, progress

MAX_UNPACKED_BYTES = 20 * 2**30
_PART_NUMBER = re.compile(r"_\d(?=\.npz$)")


def data_folder() -> Path:
    """``$XAIBOOK_DATA``, or else the user's cache folder.

    Jupyter starts each notebook in its own folder, so a relative path that leads nowhere from
    here is also tried from the project's folder.
    """
    if not (chosen := os.environ.get("XAIBOOK_DATA")):
        return platformdirs.user_cache_path("xaibook")
    path = Path(chosen).expanduser()
    from_project = project_folder() / path
    if from_project.exists() and not path.exists():
        return from_project.resolve()
    return path.resolve()


@dataclass(frozen=True)
class Archive:
    """A file to download. A zip file is then unpacked."""

    url: str
    checksum: str | None
    """As ``md5:…`` or ``sha256:…``. None if the host does not keep the bytes stable."""


@dataclass(frozen=True)
class DataSet:
    """A public data set, and how to turn what its authors publish into our files."""

    name: str
    description: str
    credit: str
    homepage: str
    pattern: str
    """Its files, as a glob under the data folder."""
    target: str
    """What ``convert`` writes, under the data folder: one file, or a folder of them."""
    convert: Callable[[Path, Path], None]
    """Read the authors' layout under the first path, and write ``target`` at the second."""
    archives: tuple[Archive, ...] = ()
    """Empty if the set has to be downloaded by hand."""
    verify: Callable[[Path], None] | None = None
    """Checks what ``convert`` made of archives that have no checksum of their own."""

    def files(self) -> list[Path]:
        """Its files on this computer: none until it has been fetched."""
        return sorted(data_folder().glob(self.pattern))


def fetch(dataset: DataSet, source: Path | None = None) -> None:
    """Download a data set, or take it from ``source``, and convert it into the data folder.

    ``source`` is a folder or a zip file that the user downloaded. If anything fails, the data
    folder stays as it was. Other files in the set's folder are kept.
    """
    if source is None and not dataset.archives:
        raise InputError(
            f"{dataset.name} needs an account to download. Get it from {dataset.homepage}, "
            f"then run `xaibook data fetch {dataset.name} --from FOLDER`."
        )
    if source is not None and not source.exists():
        raise InputError(f"{source} does not exist. Give --from a folder or a zip file.")
    target = data_folder() / dataset.target
    require_writable(target)
    with TemporaryDirectory(prefix="xaibook-") as scratch:
        folder = Path(scratch) / "unpacked"
        if source is None:
            for archive in dataset.archives:
                if archive.url.endswith(".zip"):
                    _unzip(_download(archive, Path(scratch)), folder)
                else:
                    _download(archive, folder)
        elif source.is_file():
            _unzip(source, folder)
        else:
            folder = source
        with (
            progress(f"Converting {dataset.name}"),
            atomic(target, ours=lambda older: _older_copies(older, draft)) as draft,
        ):
            dataset.convert(folder, draft)
            if source is None and dataset.verify:
                dataset.verify(draft)


def _older_copies(folder: Path, draft: Path) -> list[str]:
    """The set's own files in its folder: named as a new one is, but for the number of a part."""
    new = {_PART_NUMBER.sub("_0", name) for name in files_in(draft)}
    return [name for name in files_in(folder) if _PART_NUMBER.sub("_0", name) in new]


def _download(archive: Archive, folder: Path) -> Path:
    import pooch
    import requests

    pooch.get_logger().setLevel("WARNING")
    name = archive.url.rsplit("/", 1)[-1]
    try:
        return Path(
            pooch.retrieve(archive.url, archive.checksum, name, folder, progressbar=is_watched())
        )
    except requests.HTTPError as error:
        cause = f"the server answered {str(error).partition(' for url')[0]}"
    except requests.exceptions.ChunkedEncodingError:
        cause = "the download was interrupted"
    except requests.RequestException:
        cause = "the server could not be reached, or stopped answering"
    except ValueError:
        cause = f"its checksum is not the expected {archive.checksum}, so it is damaged or changed"
    raise InputError(
        f"Could not fetch {archive.url}: {cause}. Nothing was saved. "
        "Try again, or download it yourself and pass --from."
    )


def _unzip(archive: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(archive) as zipped:
            if sum(member.file_size for member in zipped.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(
                    f"{archive} unpacks to more than {MAX_UNPACKED_BYTES >> 30} GiB. "
                    "Unpack it yourself and pass the folder to --from."
                )
            zipped.extractall(folder)
    except zipfile.BadZipFile as error:
        raise InputError(
            f"{archive.name} is not a whole zip file ({error}). Download it again."
        ) from error
