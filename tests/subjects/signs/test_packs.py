import numpy as np
import pytest

from xaibook import InputError
from xaibook.subjects.signs.drawn import draw_signs
from xaibook.subjects.signs.packs import read_pack, write_pack


@pytest.fixture
def pack(tmp_path):
    write_pack(draw_signs(1, 1), tmp_path / "pack.npz")
    return tmp_path / "pack.npz"


def test_a_pack_reads_back_as_written(pack):
    found, signs = read_pack(pack), draw_signs(1, 1)
    assert found.digest() == signs.digest()
    np.testing.assert_array_equal(found.images, signs.images)
    np.testing.assert_array_equal(found.tracks, signs.tracks)


def test_a_truncated_pack_is_refused(pack):
    pack.write_bytes(pack.read_bytes()[:5000])
    with pytest.raises(InputError, match=r"pack\.npz is damaged"):
        read_pack(pack)


@pytest.mark.parametrize(
    ("key", "change", "message"),
    [
        ("format", lambda old: old + 1, "Upgrade xaibook"),
        ("images", lambda old: old / 255, "must be uint8"),
        ("label", lambda old: old[1:], "differ in length"),
        ("label", lambda old: old + 1, "labels must be 0 to 44"),
        ("filename", lambda old: old.astype(object), "Object arrays cannot be loaded"),
    ],
)
def test_a_pack_with_wrong_contents_is_refused(pack, key, change, message):
    with np.load(pack) as file:
        arrays = dict(file)
    np.savez(pack, **arrays | {key: change(arrays[key])})
    with pytest.raises(InputError, match=message):
        read_pack(pack)
