"""Quick dropout for the CPU."""

import numpy as np
import torch
from torch import Tensor, nn


class Dropout(nn.Module):
    """Dropout that draws 16 bits a value. torch's own takes a fifth of a step on the CPU."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and self.rate and x.is_cpu):
            return nn.functional.dropout(x, self.rate, self.training)
        bits = np.random.SFC64(int(torch.randint(2**62, ()))).random_raw(x.numel() // 4 + 1)
        kept = torch.from_numpy(bits.view(np.uint16) >= round(self.rate * 2**16))
        mask = kept.view(torch.uint8).to(x.dtype).mul_(1 / (1 - self.rate))
        return x * mask.as_strided(x.shape, torch.empty_like(x, device="meta").stride())
