"""Pretrained networks: where their weights come from, and what stands in for them."""

from dataclasses import dataclass
from pathlib import Path

import huggingface_hub
import timm
import torch
import torchvision
from safetensors.torch import load_file
from timm.models import VisionTransformer

from covidlib._core.errors import InputError
from covidlib._core.files import cache_home

IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


@dataclass(frozen=True)
class Network:
    """A set of weights. `source` is a Hugging Face repository or the address of a file."""

    name: str
    source: str
    size: int = 224
    normalisation: tuple[tuple[float, ...], tuple[float, ...]] = IMAGENET

    def build(self, weights_file: Path | None) -> torch.nn.Module:
        """The network in evaluation mode, with the file's weights or else seeded random ones."""
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            architecture = self.name.partition(".")[0]
            is_alexnet = architecture == "alexnet"
            module = torchvision.models.alexnet() if is_alexnet else timm.create_model(architecture)
        try:
            if weights_file and weights_file.suffix == ".pth":
                module.load_state_dict(torch.load(weights_file, "cpu", weights_only=True))
            elif weights_file:
                module.load_state_dict(load_file(weights_file))
        except Exception as error:  # a cut file and another network's file fail in many ways
            raise InputError(
                f"{weights_file} does not hold weights for {self.name} ({str(error)[:150]})."
                f" Replace it with a copy from {self.source}."
            ) from None
        if isinstance(module, VisionTransformer):  # its positions were learnt at another size
            module.set_input_size(img_size=(self.size, self.size))
        return module.eval()

    def weights_file(self, folder: str | None) -> Path:
        """The file in the user's `folder`; or else the download, made on first use."""
        if folder and not Path(folder).expanduser().is_dir():
            raise InputError(f"weights_dir: {folder} is not a folder. Correct it or leave it out.")
        names = [f"{self.name}.safetensors", f"{self.name}.pth"]
        if self.source.startswith("http"):
            names.append(self.source.rpartition("/")[2])
        for name in names if folder else []:
            if (path := Path(str(folder), name).expanduser()).is_file():
                return path
        try:
            return self._download()
        except Exception as error:  # each HTTP client has errors of its own, as for a proxy
            raise InputError(
                f"The weights of {self.name} could not be downloaded from {self.source}"
                f" ({type(error).__name__}). Put them in a folder as {' or '.join(names)} and pass"
                " it as weights_dir; or pass weights=stand_in (for AlexNet and ResNet101) or"
                " weights=random."
            ) from None

    def _download(self) -> Path:
        if not self.source.startswith("http"):
            found = huggingface_hub.try_to_load_from_cache(self.source, "model.safetensors")
            if not isinstance(found, str):
                found = huggingface_hub.hf_hub_download(self.source, "model.safetensors")
            return Path(found)
        path = cache_home() / "weights" / self.source.rpartition("/")[2]
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            # torchvision's file names end in the start of their SHA-256.
            torch.hub.download_url_to_file(self.source, str(path), path.stem.rpartition("-")[2])
        return path


NETWORKS = {
    network.name: network
    for network in (
        Network("alexnet", torchvision.models.AlexNet_Weights.IMAGENET1K_V1.url, size=227),
        Network("resnet18", "timm/resnet18.tv_in1k"),
        Network("resnet50", "timm/resnet50.tv_in1k"),
        Network("resnet50.a1", "timm/resnet50.a1_in1k"),
        Network("resnet101", "timm/resnet101.tv_in1k"),
        Network("inception_resnet_v2", "timm/inception_resnet_v2.tf_in1k", 299, ((0.5,), (0.5,))),
        Network("vit_small_patch14_dinov2", "timm/vit_small_patch14_dinov2.lvd142m", size=336),
    )
}

# Layers go by MATLAB's names: name -> (network, the module whose output is taken).
LAYERS = {
    "alexnet/fc6": ("alexnet", "classifier.1"),
    "alexnet/relu6": ("alexnet", "classifier.2"),
    "resnet18/fc1000": ("resnet18", "fc"),
    "resnet18/pool5": ("resnet18", "global_pool"),
    "resnet18/layer3": ("resnet18", "layer3"),  # pooled to 4 × 4: 4096 values, like fc6
    "resnet50/fc1000": ("resnet50", "fc"),
    "resnet50.a1/fc1000": ("resnet50.a1", "fc"),
    "resnet101/fc1000": ("resnet101", "fc"),
    "inception_resnet_v2/predictions": ("inception_resnet_v2", "classif"),
    "dinov2_small/class_token": ("vit_small_patch14_dinov2", "head"),
}
STAND_INS = {
    "alexnet/fc6": "resnet18/layer3",
    "alexnet/relu6": "resnet18/layer3",
    "resnet101/fc1000": "resnet50.a1/fc1000",
}
