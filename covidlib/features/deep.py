"""Activations of pretrained networks as features."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from covidlib._core.cache import cached
from covidlib._core.errors import InputError
from covidlib._core.fingerprint import file_hash, fingerprint
from covidlib._core.hardware import arithmetic, resolve_device
from covidlib._core.per_image import CHUNK, PerImage, map_threads
from covidlib.data.images import resized
from covidlib.features.inference import Frozen
from covidlib.features.weights import LAYERS, NETWORKS, STAND_INS


class DeepFeatures(PerImage):
    """Outputs of layers of frozen, pretrained networks, side by side.

    A network runs once per image: all its layers are cached together.

    Parameters
    ----------
    layers : str or sequence of str
        Such as ``"resnet18/pool5"``; see `covidlib.features.weights.LAYERS`.
    weights : {"paper", "stand_in", "random"}
        ``stand_in`` replaces AlexNet and ResNet101 by layers of the same size.
    weights_dir : str, optional
        A folder to look in for weight files before downloading them.

    Examples
    --------
    >>> from covidlib.data import make_phantoms
    >>> images, masks, table = make_phantoms(n_patients=2, size=64)
    >>> DeepFeatures("resnet18/pool5", weights="random").transform(images).shape
    (8, 512)
    """

    def __init__(
        self,
        layers: str | Sequence[str] = "resnet18/pool5",
        weights: str = "paper",
        weights_dir: str | None = None,
        device: str = "auto",
    ) -> None:
        self.layers = layers
        self.weights = weights
        self.weights_dir = weights_dir
        self.device = device

    def transform(self, X: Any) -> np.ndarray:
        images = [Path(image) if isinstance(image, str) else image for image in X]
        taps, files, rows = [LAYERS[layer] for layer in self._used().values()], self._files(), []
        for start in range(0, len(images), CHUNK):
            chunk, outputs = images[start : start + CHUNK], {}
            for network, file in files.items():
                key = fingerprint(activations, network, file, arithmetic(self.device), chunk)
                compute = functools.partial(activations, network, file, self.device, chunk)
                outputs[network] = cached(network, key, compute)
            rows.append(np.hstack([outputs[network][module] for network, module in taps]))
        return np.concatenate(rows)

    def cache_key(self) -> Any:
        return self._files(), arithmetic(self.device)

    def summary(self) -> dict[str, Any]:
        files, sources = self._files(), {}
        for layer, used in self._used().items():
            file = files[LAYERS[used][0]]
            sources[layer] = {"used": used, "sha256": file_hash(file) if file else "random"}
        return {"weights": sources, "stand_in": any(k != v for k, v in self._used().items())}

    def _used(self) -> dict[str, str]:
        layers = [self.layers] if isinstance(self.layers, str) else list(self.layers)
        if self.weights not in ("paper", "stand_in", "random"):
            raise InputError(f"weights: {self.weights!r} is none of paper, stand_in and random.")
        if not layers or not set(layers) <= set(LAYERS):
            raise InputError(f"layers: cannot use {layers}. Choose from: {', '.join(LAYERS)}.")
        swaps = STAND_INS if self.weights == "stand_in" else {}
        return {layer: swaps.get(layer, layer) for layer in layers}

    def _files(self) -> dict[str, Path | None]:
        names = [LAYERS[layer][0] for layer in self._used().values()]
        if self.weights == "random":
            return dict.fromkeys(names)
        return {name: NETWORKS[name].weights_file(self.weights_dir) for name in names}


def activations(
    network: str, weights_file: Path | None, device: str, images: Sequence[Any]
) -> dict[str, np.ndarray]:
    """Every listed layer of one network, by module name."""
    size = NETWORKS[network].size
    read = functools.partial(map_threads, functools.partial(resized, size=size, rgb=True), images)
    # Large files take a while to decode, and the next network may want them at the same size.
    pixels = cached("Resize", fingerprint(resized, size, "rgb", images), read, min_seconds=1)
    content = weights_file and file_hash(weights_file)
    return _frozen(network, weights_file, content, device)(np.stack(pixels))


@functools.lru_cache(maxsize=5)  # building a network takes longer than running a few images
def _frozen(name: str, weights_file: Path | None, content: str | None, device: str) -> Frozen:
    network = NETWORKS[name]
    taps = [module for owner, module in LAYERS.values() if owner == name]
    return Frozen(network.build(weights_file), taps, network.normalisation, resolve_device(device))
