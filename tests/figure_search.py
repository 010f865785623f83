"""Looking for a dataset's images inside a notebook's figures."""

import base64
import io

import nbformat
import numpy as np
from PIL import Image
from scipy import ndimage

from covidlib.data.copies import find_alike
from covidlib.data.survey import sketch


def figures_in(path):
    outputs = [
        output for cell in nbformat.read(path, 4).cells for output in cell.get("outputs", [])
    ]
    return [
        base64.b64decode(o.data["image/png"]) for o in outputs if "image/png" in o.get("data", {})
    ]


def shown_images(figures, data):
    """The rows of `data` that some panel of these PNG files shows."""
    panels = []
    for png in figures:
        grey = np.asarray(Image.open(io.BytesIO(png)).convert("L"))
        boxes = ndimage.find_objects(ndimage.label(grey < 255)[0])
        panels += [sketch(grey[box]) for box in boxes if min(grey[box].shape) >= 64]
    return set(find_alike(np.stack(panels), data.sketches)["other"])
