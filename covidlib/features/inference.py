"""Running a frozen network quickly."""

import operator
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from timm.layers import BatchNormAct2d
from torch import fx, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from covidlib._core.hardware import fast_dtype

POOLED = 4  # a convolutional layer's maps are averaged down to this many cells a side
CPU_BATCH = 4  # small, so that the activations stay in the cache


class Frozen:
    """A network rewritten for inference, in the device's fastest precision.

    Called on uint8 RGB images, it returns the outputs of the modules named in `taps`.
    """

    def __init__(
        self,
        network: nn.Module,
        taps: Sequence[str],
        normalisation: Sequence[Sequence[float]],
        device: torch.device,
    ) -> None:
        self.device, self.dtype = device, fast_dtype(device)
        mean, deviation = torch.tensor(normalisation) * 255
        self.mean = mean.to(device)
        # Dividing the first filters instead of the pixels keeps grey levels apart in bfloat16.
        first = next(module for module in network.modules() if isinstance(module, nn.Conv2d))
        first.weight.data /= deviation[:, None, None]
        self.graph = _traced(network, taps)
        _fuse(self.graph)
        self.graph.to(device, self.dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def __call__(self, images: np.ndarray) -> dict[str, np.ndarray]:
        size = CPU_BATCH if self.device.type == "cpu" else 64
        batches = [images[start : start + size] for start in range(0, len(images), size)]
        # A batch per thread is faster than all threads on one, and the count cannot change a sum.
        threads = torch.get_num_threads() if self.device.type == "cpu" else 1
        with ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,)) as pool:
            outputs = list(pool.map(self._run, batches))
        torch.set_num_threads(torch.get_num_threads())  # or new threads would inherit the 1
        return {tap: np.concatenate([batch[tap] for batch in outputs]) for tap in outputs[0]}

    @torch.inference_mode()
    def _run(self, images: np.ndarray) -> dict[str, np.ndarray]:
        pixels = torch.from_numpy(images).to(self.device) - self.mean
        return self.graph(pixels.to(self.dtype).permute(0, 3, 1, 2))


class FusedConvolution(nn.Module):
    """A convolution with the residual sum and the ReLU that follow it, in one pass over memory."""

    def __init__(self, convolution: nn.Conv2d) -> None:
        super().__init__()
        self.convolution, self.relu = convolution, False
        self.packed: torch.Tensor | None = None
        self.exact_bias: torch.Tensor | None = None  # rounding it would shift every output alike

    def forward(self, x: torch.Tensor, shortcut: torch.Tensor | None = None) -> torch.Tensor:
        c = self.convolution
        if x.is_cuda or not torch.backends.mkldnn.is_available():
            x = c(x) if shortcut is None else c(x) + shortcut
            return x.relu_() if self.relu else x
        onednn, geometry = torch.ops.mkldnn, (c.padding, c.stride, c.dilation, c.groups)
        if self.packed is None:
            shape = (CPU_BATCH, *x.shape[1:])
            self.packed = onednn._reorder_convolution_weight(c.weight, *geometry, shape)
        bias = self.exact_bias if shortcut is None else c.bias
        operands, after = (self.packed, bias, *geometry), "relu" if self.relu else None
        if shortcut is None:
            return onednn._convolution_pointwise(x, *operands, after or "none", [], "")
        return onednn._convolution_pointwise.binary(x, shortcut, *operands, "add", 1, after, [], "")


class _Tracer(fx.Tracer):
    def is_leaf_module(self, module: nn.Module, name: str) -> bool:
        return isinstance(module, BatchNormAct2d) or super().is_leaf_module(module, name)


def _traced(network: nn.Module, taps: Sequence[str]) -> fx.GraphModule:
    """The network as a graph that returns its taps and does nothing after the last of them."""
    graph, found = _Tracer().trace(network), {}
    for node in graph.nodes:
        for tap in taps:
            if node.op == "call_module" and f"{node.target}.".startswith(f"{tap}."):
                found[tap] = node
    outputs = {}
    for tap, node in found.items():
        with graph.inserting_after(node):  # copied at once, before an in-place ReLU can alter it
            outputs[tap] = graph.call_function(_flat, (node,))
    graph.output_node().args = (outputs,)
    module = fx.GraphModule(network, graph)
    for node in list(graph.nodes):
        if isinstance(_module_of(node, module), nn.Identity | nn.Dropout):
            node.replace_all_uses_with(node.args[0])
    graph.eliminate_dead_code()
    return module


def _fuse(module: fx.GraphModule) -> None:
    """Fold batch normalisation, scaling, a residual sum and a ReLU into the convolution before."""
    for node in list(module.graph.nodes):
        if not isinstance(convolution := _module_of(node, module), nn.Conv2d):
            continue
        fused = FusedConvolution(convolution)
        module.set_submodule(str(node.target), fused)
        while len(node.users) == 1 and not fused.relu:
            (user,) = node.users
            following = _module_of(user, module)
            others = [other for other in user.all_input_nodes if other is not node]
            if isinstance(following, nn.BatchNorm2d) and len(node.args) == 1:
                fused.convolution = fuse_conv_bn_eval(fused.convolution, following)
                fused.relu = isinstance(following, BatchNormAct2d)
            elif user.target is operator.mul and not others and len(node.args) == 1:
                for parameter in fused.convolution.parameters():
                    parameter.data *= user.args[1]
            elif isinstance(following, nn.ReLU):
                fused.relu = True
            elif user.target is operator.add and len(node.args) == 1 and others[0] < node:
                node.args = (*node.args, others[0])
            else:
                break
            user.replace_all_uses_with(node)
            module.graph.erase_node(user)
        if fused.convolution.bias is not None:
            fused.exact_bias = fused.convolution.bias.detach().clone()
    module.delete_all_unused_submodules()
    module.recompile()


def _module_of(node: fx.Node, module: fx.GraphModule) -> nn.Module | None:
    return module.get_submodule(str(node.target)) if node.op == "call_module" else None


def _flat(output: torch.Tensor) -> np.ndarray:
    output = output.to(torch.float32, copy=True)
    if output.ndim == 4:
        output = nn.functional.adaptive_avg_pool2d(output, POOLED)
    return output.flatten(1).cpu().numpy()
