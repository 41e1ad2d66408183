"""The criterion of Sudars, Namatēvs and Ozols (2022): mask each map's centre, then pool."""

import torch
from torch import Tensor

from xaibook.core.errors import InputError


def centre_mask(height: int, width: int, hole: int = 3) -> Tensor:
    """Ones, with a ``hole`` x ``hole`` square of zeros in the very middle."""
    is_centred = (height - hole) % 2 == 0 and (width - hole) % 2 == 0
    if not (0 < hole < min(height, width) and is_centred):
        raise InputError(
            f"A {hole} x {hole} hole cannot sit in the middle of a {height} x {width} map. "
            "It must leave a border, of the same thickness on opposite sides."
        )
    mask = torch.ones(height, width)
    top, left = (height - hole) // 2, (width - hole) // 2
    mask[top : top + hole, left : left + hole] = 0
    return mask


def perturb(maps: Tensor, mask: Tensor, fill: float = 0.0) -> Tensor:
    """The paper's Eq. 1, ``m x + (1 − m) μ``: ``fill`` takes the place of what the mask hides."""
    return mask * maps + (1 - mask) * fill


def involvement(maps: Tensor, hole: int = 3) -> Tensor:
    """The paper's Eq. 4: True where zeroing a map's centre leaves its maximum as it was.

    Despite the name, True marks a kernel that the centre of the image did *not* involve. The
    kernels for which it is most often True are the paper's "vague" ones.

    Args:
        maps: (N, K, H, W), as they are just before a global max-pool.
        hole: The side of the masked square.

    Returns:
        (N, K) booleans.

    Example:
        >>> maps = torch.zeros(1, 2, 5, 5)
        >>> maps[0, 0, 2, 2] = maps[0, 1, 0, 0] = 1  # One peaks in the centre, one in a corner.
        >>> involvement(maps)
        tensor([[False,  True]])
    """
    if maps.ndim != 4:
        raise InputError(f"The maps have shape {tuple(maps.shape)}. They must be (N, K, H, W).")
    mask = centre_mask(maps.shape[2], maps.shape[3], hole).to(maps)
    return perturb(maps, mask).amax(dim=(2, 3)) == maps.amax(dim=(2, 3))
