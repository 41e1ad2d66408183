"""Opening a Stable-Baselines3 zip, within limits, and without running any of its pickles."""

import base64
import io
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from xaibook.agents.loading.pickles import as_array, read_inert
from xaibook.core.errors import InputError

MAX_BYTES = 256 * 2**20


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Turn whatever a damaged file makes a reader raise into one message."""
    try:
        yield
    except (InputError, ModuleNotFoundError, FileNotFoundError, PermissionError):
        raise
    except Exception as error:  # zipfile, pickle and torch share no narrower class.
        reason = " ".join(str(error).split())[:120]
        raise InputError(f"{path} is not {kind}, or it is damaged ({reason}).") from error


class Archive:
    """What ``model.save`` wrote: settings by name, and the policy's ``weights``."""

    def __init__(self, path: Path) -> None:
        import torch

        with zipfile.ZipFile(path) as file:
            if "data" in file.namelist():
                _limit(path, [file.getinfo("data")])
                self._data = json.loads(file.read("data"))
                _refuse_jax(path, self["policy_class"])
            if not {"data", "policy.pth"} <= set(file.namelist()):
                raise InputError(
                    f"{path} is not an agent saved by Stable-Baselines3: it lacks data or "
                    "policy.pth. Give the zip that model.save wrote. For a torch module, load it "
                    "in Python and pass it to xaibook.agents.explain."
                )
            _limit(path, [file.getinfo("data"), file.getinfo("policy.pth")])
            stored = io.BytesIO(file.read("policy.pth"))
        if zipfile.is_zipfile(stored):  # torch's format since version 1.6.
            _limit(path, zipfile.ZipFile(stored).infolist())
        stored.seek(0)
        try:
            tensors = torch.load(stored, map_location="cpu", weights_only=True)
        except Exception as error:  # torch's own message advises loading it unsafely.
            raise InputError(
                f"{path}: policy.pth is damaged, or holds more than weights."
            ) from error
        weight_count = sum(tensor.numel() for tensor in tensors.values())
        if weight_count * np.dtype(np.float32).itemsize > MAX_BYTES:
            raise InputError(f"{path} has over {MAX_BYTES // 2**20} MiB of weights.")
        self.weights = {name: tensor.float().numpy() for name, tensor in tensors.items()}

    def __getitem__(self, name: str) -> Any:
        """A setting, with stubs for any objects in it. None if it is absent."""
        value = self._data.get(name)
        pickled = isinstance(value, dict) and ":serialized:" in value
        return read_inert(base64.b64decode(value[":serialized:"])) if pickled else value

    def space(self, name: str) -> Any:
        """The ``observation_space`` or ``action_space``, from Gym or Gymnasium."""
        return _space(self[name])


def _refuse_jax(path: Path, policy: Any) -> None:
    if getattr(policy, "module", "").startswith("sbx."):
        raise InputError(
            f"{path} was saved by SBX, whose networks are JAX's and cannot be read here. Load it "
            "in Python, and pass the model to xaibook.agents.explain."
        )


def _limit(path: Path, members: list[zipfile.ZipInfo]) -> None:
    size = sum(member.file_size for member in members)
    if size > MAX_BYTES:
        raise InputError(f"{path} unpacks to {size:,} bytes. The limit is {MAX_BYTES >> 20} MiB.")


def _space(stub: Any) -> Any:
    state = stub.state
    if stub.name == "Dict":
        return spaces.Dict([(key, _space(part)) for key, part in state["spaces"].items()])
    if stub.name == "Box":
        low, high = (as_array(state[end]) for end in ("low", "high"))
        dtype = np.uint8 if low.dtype == np.uint8 else np.float64  # Bytes may be an image.
        return spaces.Box(low.astype(dtype), high.astype(dtype), dtype=dtype)
    if stub.name == "MultiDiscrete":
        return spaces.MultiDiscrete(as_array(state["nvec"]))
    kinds = {"Discrete": spaces.Discrete, "MultiBinary": spaces.MultiBinary}
    return kinds[stub.name](as_array(state["n"]).tolist())
