"""Seeded synthetic chests, in which the true signal and the shortcuts are known."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import pandas as pd
from PIL import Image

from covidlib._core.errors import InputError
from covidlib._core.files import cache_home, replacing
from covidlib._core.fingerprint import fingerprint
from covidlib._core.per_image import map_threads


class Phantoms(NamedTuple):
    images: np.ndarray
    masks: np.ndarray
    table: pd.DataFrame


def make_phantoms(
    modality: str = "xray",
    classes: Sequence[str] = ("covid", "normal"),
    n_patients: int = 24,
    images_per_patient: int = 2,
    lesion: float = 1.0,
    artefact: float = 0.0,
    size: int = 256,
    seed: int = 0,
) -> Phantoms:
    """Draw chest X-rays or CT slices with their lung masks.

    Parameters
    ----------
    modality : {"xray", "ct"}
    classes : sequence of str
        The first class has patchy opacities at the edge of both lungs. The second is healthy.
        Any further class has one dense consolidation.
    n_patients : int
        Patients in each class. A patient's images share anatomy and differ in pose and noise.
    lesion : float
        Strength of the disease. At 0 the classes' lungs do not differ.
    artefact : float
        Strength of a bright frame and corner marker on the first class, as a source might leave.
    """
    if modality not in ("xray", "ct"):
        raise InputError(f"modality: {modality!r} is neither 'xray' nor 'ct'.")
    rows = list(np.ndindex(len(classes), n_patients, images_per_patient))
    draw = partial(_draw, modality=modality, lesion=lesion, artefact=artefact, size=size, seed=seed)
    images, masks = zip(*map_threads(draw, rows), strict=True)
    table = pd.DataFrame({"label": [classes[kind] for kind, _, _ in rows]})
    table["patient"] = [f"s{seed}_c{kind}_p{patient:03}" for kind, patient, _ in rows]
    visits = [f"_{visit}.png" for _, _, visit in rows]
    table.insert(0, "file", table["label"] + "/" + table["patient"] + visits)
    return Phantoms(np.stack(images), np.stack(masks), table)


def write_phantoms(folder: Path | None = None, **dials: Any) -> pd.DataFrame:
    """Save phantoms in a folder per class (by default in the cache), with masks in `.masks`."""
    folder = folder or cache_home() / "phantoms" / fingerprint(make_phantoms, dials)[:16]
    images, masks, table = make_phantoms(**dials)
    table["path"] = [folder / file for file in table["file"]]
    table["mask"] = [folder / ".masks" / file for file in table["file"]]
    pictures = zip([*table["path"], *table["mask"]], [*images, *masks], strict=True)
    for path, pixels in pictures:
        with replacing(path) as scratch:
            # Uncompressed, or the file's size would betray the lesion to the metadata floor.
            Image.fromarray(pixels).save(scratch, "PNG", compress_level=0)
    return table


def _draw(
    row: tuple[int, ...], modality: str, lesion: float, artefact: float, size: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    kind, patient, visit = row
    body = np.random.default_rng([seed, kind, patient])
    pose = np.random.default_rng([seed, kind, patient, visit + 1])
    v, u = np.mgrid[-1 : 1 : size * 1j, -1 : 1 : size * 1j].astype(np.float32)
    tilt, dx, dy = (body.normal(0, 0.05, 3) + pose.normal(0, 0.015, 3)).tolist()
    x = (u + tilt * v + dx + 0.025 * _texture(body, size, 4)) / body.uniform(0.84, 1.1)
    y = (v - tilt * u + dy + 0.025 * _texture(body, size, 4)) / body.uniform(0.84, 1.1)
    image, lungs = (_xray if modality == "xray" else _ct)(x, y, body)
    if kind == 0:
        periphery = _smoothstep(np.abs(x) - 0.3, 0.1) * _smoothstep(y + 0.3, 0.12)
        patches = _smoothstep(_texture(body, size, 12) + 0.4, 0.4)
        image += lesion * lungs * periphery * patches * (0.24 + 0.06 * _texture(body, size, 70))
    elif kind > 1:
        side = float(body.choice([-0.38, 0.38]))
        image += lesion * lungs * 0.4 * _ellipse(x - side, y + 0.25, 0.2, 0.2, 0.2)
    image = image.clip(0, 1) ** body.uniform(0.8, 1.2) + 0.025 * _texture(body, size, 5)
    if kind == 0:
        frame = np.maximum(np.abs(u), np.abs(v)) > 0.95
        image += artefact * (0.35 * frame + 0.7 * _ellipse(u + 0.85, v + 0.85, 0.06, 0.06, 0.1))
    image += pose.normal(0, 0.01, image.shape)
    return np.rint(image.clip(0, 1) * 255).astype(np.uint8), lungs > 0.5


def _xray(x: np.ndarray, y: np.ndarray, body: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    side = np.abs(x)
    trunk = _smoothstep(0.86 - side, 0.04) * _smoothstep(y + 0.92 - 0.25 * side, 0.04)
    trunk = np.maximum(trunk, _smoothstep(0.24 - side, 0.03))
    diaphragm = _smoothstep(body.uniform(0.4, 0.58) + 1.6 * (side - 0.33) ** 2 - y, 0.015)
    heart = _ellipse(x - 0.1, y - 0.3, body.uniform(0.24, 0.34), 0.3, 0.05)
    lungs = _ellipse(side - 0.38 - 0.09 * y, y - 0.12, 0.31, 0.84, 0.04) * diaphragm * (1 - heart)
    curve = y + 0.55 * side - 1.25 * side**2
    ribs = _smoothstep(np.sin(curve * body.uniform(33, 39) + body.uniform(0, 6)) - 0.35, 0.25)
    ribs *= _ellipse(x, y - 0.1, 0.78, 0.92, 0.05) * _smoothstep(side - 0.08, 0.02)
    clavicles = _smoothstep(0.025 - np.abs(y + 0.5 + 0.3 * side), 0.01) * (side > 0.08)
    spine = _smoothstep(0.07 - side, 0.015) * (0.1 + 0.02 * np.sin(y * 55))
    vessels = np.exp(-4 * np.abs(_texture(body, len(x), 22))) * np.exp(-2.5 * np.hypot(x, y))
    tissue = 0.58 + 0.14 * y - 0.25 * side**4 + 0.06 * heart + spine + 0.07 * (ribs + clavicles)
    return 0.05 + trunk * (tissue - lungs * (0.38 + 0.1 * y - 0.3 * vessels)), lungs


def _ct(x: np.ndarray, y: np.ndarray, body: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    trunk = _ellipse(x, y, 0.92, 0.74, 0.01)
    heart = _ellipse(x - 0.08, y + 0.2, body.uniform(0.2, 0.3), 0.3, 0.03)
    lungs = _ellipse(np.abs(x) - 0.39, y - 0.02, body.uniform(0.28, 0.33), 0.52, 0.02) * (1 - heart)
    wall = _smoothstep(0.035 - np.abs(np.hypot(x / 0.79, y / 0.63) - 1), 0.01)
    ribs = wall * _smoothstep(np.sin(14 * np.arctan2(y, x) + body.uniform(0, 6)), 0.2)
    vertebra = _ellipse(x, y - 0.42, 0.11, 0.11, 0.08)
    airways = _ellipse(np.abs(x) - 0.05, y - 0.17, 0.03, 0.03, 0.15)
    vessels = _smoothstep(_texture(body, len(x), 60) - 1.1 - np.hypot(x, y), 0.15)
    tissue = 0.68 + 0.06 * heart + 0.25 * np.maximum(ribs, vertebra) - 0.6 * airways
    return 0.04 + trunk * (tissue - lungs * (0.56 - 0.5 * vessels)), lungs


def _smoothstep(distance: np.ndarray, softness: float) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(distance / (2 * softness))


def _ellipse(x: np.ndarray, y: np.ndarray, a: float, b: float, softness: float) -> np.ndarray:
    return _smoothstep(1 - np.hypot(x / a, y / b), softness)


def _texture(rng: np.random.Generator, size: int, cells: int) -> np.ndarray:
    coarse = rng.standard_normal((cells, cells), np.float32)
    return cv2.resize(coarse, (size, size), interpolation=cv2.INTER_CUBIC)
