import hashlib
from dataclasses import replace

import numpy as np
import pytest
import timm
import torch
import torchvision
from safetensors.torch import save_file
from server import serve

from covidlib._core.errors import InputError
from covidlib.data import make_phantoms
from covidlib.features import DeepFeatures, inference
from covidlib.features.weights import IMAGENET, LAYERS, NETWORKS, STAND_INS


def chests(size=224):
    return make_phantoms(n_patients=1, images_per_patient=1, size=size).images


def stock_input(images, normalisation=IMAGENET):
    grey = torch.tensor(images)[:, None].repeat(1, 3, 1, 1) / 255
    return torchvision.transforms.Normalize(*normalisation)(grey)


def assert_alike(ours, theirs):
    assert torch.cosine_similarity(torch.tensor(ours), theirs.detach()).min() >= 0.999


@pytest.fixture(scope="module")
def alexnet(tmp_path_factory):
    torch.manual_seed(5)
    network, path = (
        torchvision.models.alexnet().eval(),
        tmp_path_factory.mktemp("w") / "alexnet.pth",
    )
    torch.save(network.state_dict(), path)
    return network, path


def test_alexnet_from_a_folder_gives_fc6_before_its_relu(alexnet):
    network, path = alexnet
    extractor = DeepFeatures("alexnet/fc6", weights_dir=str(path.parent))
    ours = extractor.transform(chests(227))
    assert_alike(ours, network.classifier[1](network.features(stock_input(chests(227))).flatten(1)))
    assert ours.min() < 0
    assert not extractor.summary()["stand_in"]


def test_resnet101_from_a_folder_and_a_changed_file_is_never_answered_from_the_cache(tmp_path):
    for seed in (1, 2):
        torch.manual_seed(seed)
        network = timm.create_model("resnet101").eval()
        save_file(network.state_dict(), tmp_path / "resnet101.safetensors")
        ours = DeepFeatures("resnet101/fc1000", weights_dir=str(tmp_path)).transform(chests())
        assert_alike(ours, network(stock_input(chests())))


def test_alexnet_downloads_once_and_only_with_the_right_hash(alexnet, monkeypatch, empty_cache):
    content = alexnet[1].read_bytes()
    good = f"/alexnet-{hashlib.sha256(content).hexdigest()[:8]}.pth"
    with serve({good: content, "/alexnet-00000000.pth": b"other bytes"}) as (address, requests):
        for path in ("/alexnet-00000000.pth", "/alexnet-11111111.pth"):
            monkeypatch.setitem(
                NETWORKS, "alexnet", replace(NETWORKS["alexnet"], source=address + path)
            )
            with pytest.raises(InputError, match=r"weights_dir.*weights=stand_in"):
                DeepFeatures("alexnet/fc6").transform(chests())
        assert not list((empty_cache / "weights").iterdir())
        monkeypatch.setitem(
            NETWORKS, "alexnet", replace(NETWORKS["alexnet"], source=address + good)
        )
        for images in (chests(), chests(64)):
            assert DeepFeatures("alexnet/fc6").transform(images).shape == (2, 4096)
    assert requests.count(good) == 1


def test_wrong_weights_are_refused_by_name(tmp_path):
    save_file({"other": torch.zeros(1)}, tmp_path / "resnet18.safetensors")
    with pytest.raises(InputError, match=r"resnet18\.safetensors does not hold"):
        DeepFeatures(weights_dir=str(tmp_path)).transform(chests())
    with pytest.raises(InputError, match="weights_dir"):
        DeepFeatures(weights_dir=str(tmp_path / "absent")).transform(chests())
    with pytest.raises(InputError, match="resnet18/pool5"):
        DeepFeatures("vgg/fc7").transform(chests())


@pytest.mark.parametrize("dtype", [None, torch.float32])
@pytest.mark.parametrize("name", ["resnet18", "inception_resnet_v2", "vit_small_patch14_dinov2"])
def test_rewritten_networks_equal_the_pretrained_ones(name, dtype, monkeypatch):
    if dtype:
        monkeypatch.setattr(inference, "fast_dtype", lambda device: dtype)
    network = NETWORKS[name]
    module, images = network.build(network.weights_file(None)), chests(network.size)
    expected = module(stock_input(images, network.normalisation))
    tap = next(tap for owner, tap in LAYERS.values() if owner == name)
    frozen = inference.Frozen(module, [tap], network.normalisation, torch.device("cpu"))
    assert_alike(frozen(np.repeat(images[..., None], 3, axis=3))[tap], expected)


def test_stand_ins_have_the_right_size_and_say_what_they_are():
    extractor = DeepFeatures(list(STAND_INS), "stand_in")
    assert extractor.transform(chests()).shape == (2, 4096 + 4096 + 1000)
    assert extractor.summary()["stand_in"]
    assert not DeepFeatures("resnet18/pool5", "stand_in").summary()["stand_in"]


def test_a_network_runs_once_per_image_whichever_layers_are_wanted(monkeypatch, empty_cache):
    run, seen = inference.Frozen._run, []
    monkeypatch.setattr(
        inference.Frozen, "_run", lambda self, x: seen.append(len(x)) or run(self, x)
    )
    both = DeepFeatures(["resnet18/fc1000", "resnet18/pool5"], "random").transform(chests())
    assert np.array_equal(
        DeepFeatures("resnet18/pool5", "random").transform(chests()), both[:, 1000:]
    )
    assert sum(seen) == 2


@pytest.mark.parametrize("network", NETWORKS.values(), ids=NETWORKS)
def test_normalisation_and_size_are_those_that_the_weights_makers_state(network):
    if network.name == "alexnet":
        stated = torchvision.models.AlexNet_Weights.IMAGENET1K_V1.transforms()
        assert network.size == 227  # the paper's, which gives the same maps as torchvision's 224
    else:
        stated = timm.get_pretrained_cfg(network.source.removeprefix("timm/"))
        takes_any_size = "patch14" in network.name and network.size % 14 == 0
        assert takes_any_size or network.size == stated.input_size[1]
    assert np.allclose(network.normalisation, [stated.mean, stated.std])


def test_a_refusing_proxy_gives_the_remedy(monkeypatch):
    class ProxyError(Exception):
        pass

    def refuse(*arguments):
        raise ProxyError("403 Forbidden")

    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *arguments: None)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", refuse)
    with pytest.raises(InputError, match=r"ProxyError.*weights_dir"):
        DeepFeatures().transform(chests())
