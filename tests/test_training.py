import numpy as np
import pytest
import torch
from torch import nn

from covidlib._core.errors import InputError
from covidlib._core.hardware import resolve_device
from covidlib.data import make_phantoms
from covidlib.evaluation.overlap import box_iou, dice
from covidlib.imaging.thresholds import bounding_box
from covidlib.models import AlexNet, DCCNet, SegNet, SmallCNN, TinyYOLO, training
from covidlib.models._kernels.conv_pool import ConvPool
from covidlib.models._kernels.dropout import Dropout
from covidlib.models._kernels.pooling import MaxPool
from covidlib.models.segnet import _unpooled
from covidlib.study.anatomy import everyday_pictures, scrambled


def noise(n=40, size=48, classes=2):
    rng = np.random.default_rng(0)
    return rng.integers(256, size=(n, size, size), dtype=np.uint8), np.arange(n) % classes


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("relu", [False, True])
@pytest.mark.parametrize("shape", [(2, 16, 7, 9), (1, 32, 2, 2), (3, 96, 24, 24), (2, 3, 6, 6)])
def test_pooling_equals_torch_ties_included(dtype, relu, shape):
    torch.manual_seed(0)
    x = (torch.randint(-4, 4, shape) / 3).to(dtype).requires_grad_()
    ours, theirs = MaxPool(relu)(x), nn.functional.max_pool2d(x, 2)
    theirs = theirs.relu() if relu else theirs
    incoming = torch.randn_like(theirs)
    assert torch.equal(ours, theirs)
    assert torch.equal(*(torch.autograd.grad(out, x, incoming)[0] for out in (ours, theirs)))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("layer", [(1, 16), (1, 32), (16, 32), (64, 96), (3, 16)])
def test_fused_convolution_and_pooling_equals_torch(layer, dtype):
    """On small whole numbers, which both precisions multiply exactly and which often tie."""
    torch.manual_seed(0)
    fused = ConvPool(*layer)
    for parameter in fused.parameters():
        parameter.data = torch.randint_like(parameter, -1, 2)
    x = torch.randint(-1, 2, (5, layer[0], 13, 18)).float().requires_grad_(layer[0] > 1)
    with torch.autocast("cpu", enabled=dtype == torch.bfloat16):
        ours = fused(x)
    theirs = nn.functional.max_pool2d(nn.Conv2d.forward(fused, x), 2).relu()
    assert ours.dtype == dtype
    assert torch.equal(ours.float(), theirs)
    incoming, inputs = torch.randint_like(theirs, -1, 2), [*fused.parameters(), x]
    inputs = [tensor for tensor in inputs if tensor.requires_grad]
    slopes = (torch.autograd.grad(out.float(), inputs, incoming) for out in (ours, theirs))
    assert all(map(torch.equal, *slopes, strict=True))


def test_unpooling_equals_torch():
    pooled, places = nn.functional.max_pool2d(torch.randn(2, 5, 8, 6), 2, return_indices=True)
    assert torch.equal(_unpooled(pooled, places), nn.functional.max_unpool2d(pooled, places, 2))


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_dropout_drops_its_share_and_keeps_the_mean(layout):
    torch.manual_seed(0)
    x = torch.ones(8, 16, 31, 31).contiguous(memory_format=layout)
    dropped = Dropout(0.3)(x)
    assert (dropped == 0).float().mean() == pytest.approx(0.3, abs=0.01)
    assert dropped.mean() == pytest.approx(1, abs=0.01)
    assert not torch.equal(dropped, Dropout(0.3)(x))
    assert torch.equal(Dropout(0.3).eval()(x), x)


@pytest.mark.parametrize(("network", "width"), [(DCCNet, 13_824), (AlexNet, 9_216)])
def test_feature_counts_are_the_published_ones(network, width):
    X, y = noise(4, 224)
    assert network(epochs=1).fit(X, y).transform(X).shape == (4, width)


def test_seed_decides_the_weights_and_leaves_torch_alone():
    X, y = noise(classes=3)
    state = torch.get_rng_state()
    scores = [DCCNet(epochs=2, random_state=s).fit(X, y).decision_function(X) for s in (0, 0, 1)]
    assert np.array_equal(scores[0], scores[1])
    assert not np.array_equal(scores[0], scores[2])
    assert torch.equal(state, torch.get_rng_state())


def test_interrupted_training_resumes_to_the_same_weights(monkeypatch, empty_cache):
    X, y = noise()
    unbroken = SmallCNN(epochs=5).fit(X, y)
    one_epoch, epochs_run = training.Network._epoch, []

    def interrupted(self, module, examples, optimiser, epoch):
        epochs_run.append(epoch)
        if len(epochs_run) == 4:
            raise KeyboardInterrupt
        return one_epoch(self, module, examples, optimiser, epoch)

    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(training.Network, "_epoch", interrupted)
    with pytest.raises(KeyboardInterrupt):
        SmallCNN(epochs=5).fit(X, y)
    resumed = SmallCNN(epochs=5).fit(X, y)
    assert epochs_run == [0, 1, 2, 3, 3, 4]
    assert np.array_equal(resumed.decision_function(X), unbroken.decision_function(X))
    assert not [path for path in empty_cache.rglob("*") if path.is_file()]


def test_patience_stops_and_keeps_the_best_epoch():
    X, y = noise()
    network = SmallCNN(epochs=40)
    network.patience = 2
    losses = network.fit(X, y, X_val=X, y_val=1 - y).history_["validation_loss"]
    assert len(losses) == np.argmin(losses) + 3 < 40
    kept = -np.log(network.probabilities(X)[np.arange(len(y)), 1 - y]).mean()
    assert kept == pytest.approx(min(losses), abs=2e-3)


def test_wrong_images_and_devices_are_refused():
    X, y = noise()
    with pytest.raises(ValueError, match="uint8"):
        DCCNet().fit(X / 255, y)
    with pytest.raises(ValueError, match="shape"):
        SmallCNN(epochs=1).fit(X, y).predict(X[:, :32])
    with pytest.raises(InputError, match="device=cpu"):
        resolve_device("cuda:99")


def test_segnet_finds_phantom_lungs():
    images, masks, _ = make_phantoms(n_patients=24, images_per_patient=1, size=64)
    unseen = make_phantoms(n_patients=6, size=64, seed=1)
    network = SegNet(width=8, epochs=30).fit(images, masks)
    assert dice(network.predict(unseen.images), unseen.masks).mean() > 0.85


def test_detector_boxes_chests_and_rejects_the_rest():
    chests, masks, _ = make_phantoms(n_patients=32, images_per_patient=1, size=64)
    others = np.concatenate(
        [make_phantoms("ct", n_patients=8, size=64).images, everyday_pictures(0, 32, 64)]
    )
    boxes = np.concatenate([[bounding_box(mask) for mask in masks], np.full((64, 4), np.nan)])
    gate = TinyYOLO(epochs=80).fit(np.concatenate([chests, others]), boxes)
    unseen = make_phantoms(n_patients=8, size=64, seed=1)
    found = gate.predict(unseen.images)
    assert (found[:, 4] > 0.5).mean() > 0.9
    assert box_iou(found[:, :4], np.array([bounding_box(m) for m in unseen.masks])).mean() > 0.7
    assert np.median([len(boxes) for boxes in gate.detect(unseen.images)]) == 1
    for images in (
        make_phantoms("ct", n_patients=8, size=64, seed=1).images,
        everyday_pictures(1, 32, 64),
    ):
        assert (gate.predict(images)[:, 4] < 0.5).mean() > 0.85


def test_scrambling_keeps_the_greys_but_not_the_picture():
    images = make_phantoms(n_patients=1, size=64).images
    mixed = scrambled(images)
    assert np.array_equal(np.sort(mixed.reshape(4, -1)), np.sort(images.reshape(4, -1)))
    assert (mixed != images).mean() > 0.5


def test_overlap_measures_on_worked_examples():
    square, shifted, apart = np.array([[0, 0, 2, 2], [1, 1, 3, 3], [5, 5, 6, 6]])
    assert box_iou(np.array([square] * 3), np.array([square, shifted, apart])) == pytest.approx(
        [1, 1 / 7, 0]
    )
    assert dice(np.array([[[1, 1, 0]]], bool), np.array([[[0, 1, 0]]], bool)) == pytest.approx(
        [2 / 3]
    )


def test_a_network_takes_a_flipped_view_of_its_images():
    X, y = (
        np.random.default_rng(0).integers(256, size=(8, 32, 32), dtype=np.uint8),
        np.arange(8) % 2,
    )
    network = SmallCNN(epochs=1).fit(X[:, ::-1], y)
    assert np.array_equal(network.transform(X[:, ::-1]), network.transform(X[:, ::-1].copy()))


def test_the_kernels_refuse_other_channels_and_pass_on_nan():
    with pytest.raises(RuntimeError, match="channels"):
        ConvPool(1, 16)(torch.rand(2, 3, 8, 8))
    x = torch.rand(1, 16, 4, 4)
    x[0, 0, :2, :2] = x[0, 1, 0, 1] = torch.nan
    torch.testing.assert_close(MaxPool()(x), torch.nn.MaxPool2d(2)(x), equal_nan=True)
