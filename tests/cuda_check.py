"""CUDA against the CPU. pytest runs this only when it is named: ``pytest tests/cuda_check.py``."""

import numpy as np
import pytest
import torch

from covidlib.cli import main
from covidlib.data import make_phantoms
from covidlib.evaluation.overlap import dice
from covidlib.features import DeepFeatures
from covidlib.features.weights import LAYERS
from covidlib.imaging.thresholds import bounding_box
from covidlib.models import AlexNet, DCCNet, SegNet, SmallCNN, TinyYOLO
from covidlib.results import Run


def on_both(network, method, X):
    return [getattr(network.set_params(device=device), method)(X) for device in ("cuda", "cpu")]


@pytest.mark.parametrize("layer", LAYERS)
def test_features_agree(layer):
    images = make_phantoms(n_patients=4).images
    features = on_both(DeepFeatures(layer, "random"), "transform", images)
    cosine = torch.cosine_similarity(*map(torch.from_numpy, features)).min()
    print(f"{layer}: cosine {cosine:.5f}")
    assert cosine > 0.999


@pytest.mark.parametrize("kind", [DCCNet, AlexNet, SmallCNN])
def test_classifiers_learn_on_cuda_repeatably_and_predict_alike_on_the_cpu(kind):
    seen, unseen = (make_phantoms(n_patients=100, lesion=2, size=128, seed=s) for s in (0, 1))
    network, again = (
        kind(epochs=15, device="cuda").fit(seen.images, seen.table["label"]) for _ in "ab"
    )
    assert network.history_["training_loss"] == again.history_["training_loss"]
    on_cuda, on_cpu = on_both(network, "predict", unseen.images)
    accuracy, agreement = np.mean(on_cuda == unseen.table["label"]), np.mean(on_cuda == on_cpu)
    print(f"{kind.__name__}: accuracy {accuracy:.3f}, agreement {agreement:.3f}")
    assert accuracy > 0.9
    assert agreement > 0.99


def test_segmenter_and_detector_learn_on_cuda_and_predict_alike_on_the_cpu():
    seen, unseen = (make_phantoms(size=64, seed=seed) for seed in (0, 1))
    segnet = SegNet(device="cuda").fit(seen.images, seen.masks)
    on_cuda, on_cpu = on_both(segnet, "predict", unseen.images)
    assert dice(on_cuda, unseen.masks).mean() > 0.85
    assert dice(on_cuda, on_cpu).mean() > 0.98
    gate = TinyYOLO(device="cuda").fit(seen.images, list(map(bounding_box, seen.masks)))
    on_cuda, on_cpu = on_both(gate, "predict", unseen.images)
    assert np.median(np.abs(on_cuda - on_cpu)) < 0.01
    assert np.abs(on_cuda[:, :4] - list(map(bounding_box, unseen.masks))).mean() < 0.1


@pytest.mark.parametrize(
    "name", ["ozcan2021", "narin2021", "ayalew2022", "gopatoti2022", "shortcuts", "transfer"]
)
def test_notebooks_run_on_cuda(name, tmp_path):
    options = "-p dataset phantom -p profile quick -p weights random -p device cuda"
    assert main(["run", name, *options.split(), "--out", str(tmp_path)]) == 0
    assert Run.load(tmp_path / name).info["hardware"]["device"] == torch.cuda.get_device_name()
