"""Exact products of 8-bit matrices, by the quickest route that the processor has."""

import cv2
import numpy as np
import torch


def quickest_route() -> str:
    abilities = torch.cpu.get_capabilities()
    if abilities.get("avx512_vnni"):
        return "vnni"
    return "avx2" if abilities.get("avx2") and torch.backends.mkldnn.is_available() else "floats"


def largest_level(width: int, route: str) -> int:
    """How large the entries may be, either way, for products over `width` rows to be exact."""
    if route == "vnni":  # no squared distance may overflow 32 bits
        return min(127, int(np.sqrt(2**31 / width) / 2))
    # The sums pass through single precision, and AVX2 adds pairs of products in 16 bits.
    return min(90, int(np.sqrt(2**24 / width)))


def byte_products(a: np.ndarray, b: np.ndarray, level: int, route: str, out: np.ndarray) -> None:
    """Write ``a.T @ b`` to the int32 matrix `out`, for int8 entries of at most `level`."""
    if route == "vnni":
        torch._int_mm(torch.from_numpy(a).T, torch.from_numpy(b), out=torch.from_numpy(out))
    elif route == "avx2":
        # `_int_mm` has no fast path here, but oneDNN's layer for quantised networks has.
        unsigned = torch.from_numpy(cv2.transpose(a).view(np.uint8) + np.uint8(level))
        packed = torch.ops.onednn.qlinear_prepack(
            torch.from_numpy(cv2.transpose(b)), list(unsigned.shape)
        )
        unscaled = torch.ones(1), torch.zeros(1, dtype=torch.long), None, 1.0, 0, torch.float32
        layer = torch.ops.onednn.qlinear_pointwise
        out[:] = layer(unsigned, 1.0, level, packed, *unscaled, "none", [], "").numpy()
    else:
        out[:] = a.T.astype(np.float32) @ b.astype(np.float32)
