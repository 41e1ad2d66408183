"""Images in the form that a page can hold inline."""

import base64
import io

import numpy as np
from PIL import Image


def png_url(pixels: np.ndarray) -> str:
    """A uint8 image, (H, W) or (H, W, 3), as a ``data:`` URL."""
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "png")
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
