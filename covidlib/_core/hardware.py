"""Which device and precision torch should use."""

import torch

from covidlib._core.errors import InputError


def resolve_device(device: str) -> torch.device:
    """Turn ``auto``, ``cpu``, ``cuda`` or ``cuda:N`` into a device that this machine has."""
    if device == "auto":
        device = "cuda" if torch.cuda.is_available() else "cpu"
    resolved = torch.device(device)
    if resolved.type == "cuda" and (resolved.index or 0) >= torch.cuda.device_count():
        raise InputError(f"device: this machine has no {device}. Use device=cpu or device=auto.")
    return resolved


def fast_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware multiplies it natively; elsewhere it would be slower."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.bfloat16 if native else torch.float32


def arithmetic(device: str) -> tuple[str, str]:
    """The kind of device and the precision. Both change a network's numbers."""
    resolved = resolve_device(device)
    return resolved.type, str(fast_dtype(resolved)).removeprefix("torch.")
