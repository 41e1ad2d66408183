"""Running many batches through a model side by side, a layer at a time.

Each layer is refitted to what the repaired layers before it really give. Starting again from the
input for each would cost the square of the depth. So each batch's forward pass is a coroutine,
which waits in front of a layer while that layer is refitted, and then goes on.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import Any
from weakref import WeakSet

import torch
from greenlet import getcurrent, greenlet
from torch import Tensor, nn

from xaibook.pruning.inputs.calls import Inputs
from xaibook.pruning.inputs.running import first_argument, forward_hooks, sharing_weights

_HELD_BYTES = 3 * 2**29
"""1.5 GiB."""


class Lockstep:
    """Ask for layers in the order they run. Change their parameters' ``data``, and only that."""

    def __init__(self, model: nn.Module, names: Sequence[str], batches: Sequence[Inputs]) -> None:
        self._model = model
        self._names = names
        self._batches = batches
        self._passes: dict[int, greenlet] = {}
        self._wanted = ""

    def _wait(self, name: str, _: nn.Module, args: Any, kwargs: Any) -> None:
        if name == self._wanted:
            caller: Any = getcurrent().parent
            caller.switch(first_argument(args, kwargs))

    def _run(self, batch: Inputs) -> None:
        model = sharing_weights(self._model)  # A forward method may keep things on its module.
        for name in self._names:
            wait = partial(self._wait, name)
            model.get_submodule(name).register_forward_pre_hook(wait, with_kwargs=True)
        batch.through(model)

    def inputs(self, name: str, numbers: Iterable[int]) -> Iterator[tuple[int, Tensor]]:
        """What a layer is given in each of these batches. A batch starts when it is first named."""
        self._wanted = name
        for number in numbers:
            if number not in self._passes or self._passes[number].dead:
                self._passes[number] = greenlet(partial(self._run, self._batches[number]))
            seen = self._passes[number].switch()
            if seen is not None:
                yield number, seen

    def close(self) -> None:
        """End the passes, and free their maps."""
        while self._passes:
            _, waiting = self._passes.popitem()
            waiting.throw()


@torch.no_grad()
def affordable_shares(
    model: nn.Module, names: Sequence[str], batches: Sequence[Inputs]
) -> dict[str, float]:
    """For each layer, the share of the batches whose passes can wait there within the memory.

    A waiting pass holds every map that its callers still refer to. A pass that has started must
    go on to the end, so no layer's share is more than a later one's.
    """
    maps: WeakSet[Any] = WeakSet()
    held: dict[str, int] = {}

    def see(name: str, *tensors: Any) -> None:
        maps.update(tensor.untyped_storage() for tensor in tensors if isinstance(tensor, Tensor))
        held[name] = sum(storage.nbytes() for storage in maps)

    with forward_hooks(dict(model.named_modules()), see):
        batches[0].through(model)
    sizes = accumulate((held.get(name, 0) * len(batches) for name in reversed(names)), max)
    return {
        name: _HELD_BYTES / max(size, _HELD_BYTES)
        for name, size in zip(reversed(names), sizes, strict=True)
    }
