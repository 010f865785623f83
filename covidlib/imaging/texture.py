"""Eight local texture codes and their XOR, the multi-local texture feature (MLTF).

Neighbour n runs anticlockwise from the east and has the bit weight 2ⁿ. The kernels treat the
padded image as one long row, where a neighbour is a fixed offset, so that every loop vectorises.
"""

import numba
import numpy as np

from covidlib._core.per_image import PerImage, check_grey

CODES = ("LOOP", "LGHP", "LBP", "LDP", "LTP", "LDTP", "LGP", "HLGP")
LTP_MARGIN, LDTP_MARGIN = 5, 15
PAD, RUN = 2, 2048  # LGHP looks two pixels out; a run of pixels at a time stays in the cache

kernel = numba.njit(nogil=True, cache=True, error_model="numpy")
short, byte = np.int16, np.uint8  # Numba would widen to 64 bits, and fit fewer in a vector


class TextureMaps(PerImage):
    """The XOR of the eight codes; or, if not `fused`, the eight as channels, in `CODES` order."""

    def __init__(self, fused: bool = True) -> None:
        self.fused = fused

    def transform_one(self, image: np.ndarray) -> np.ndarray:
        check_grey(image, self)
        maps = texture_maps(image)
        return maps[-1] if self.fused else np.moveaxis(maps[:-1], 0, -1)


def texture_maps(image: np.ndarray) -> np.ndarray:
    """The maps of `CODES` and then their XOR, for a uint8 image whose edges are repeated."""
    if image.dtype != np.uint8 or image.ndim != 2:
        raise ValueError(f"Expected a grey uint8 image, not {image.dtype} of shape {image.shape}.")
    padded = np.pad(image, PAD, mode="edge").astype(short)
    maps = _all_codes(padded.ravel(), padded.shape[1]).reshape(-1, *padded.shape)
    return maps[:, PAD:-PAD, PAD:-PAD]


@kernel
def _all_codes(pixels: np.ndarray, width: int) -> np.ndarray:
    offsets = np.array([1, 1 - width, -width, -1 - width, -1, width - 1, width, width + 1])
    maps, margin = np.zeros((len(CODES) + 1, len(pixels)), byte), PAD * (width + 1)
    parity = _gradient_parity(pixels, offsets)
    for start in range(margin, len(pixels) - margin, RUN):
        stop = min(start + RUN, len(pixels) - margin)
        ring, centre = np.empty((8, stop - start), short), pixels[start:stop]
        for n in range(8):
            _copy(pixels[start + offsets[n] : stop + offsets[n]], ring[n])
            _set_bit(parity[start + offsets[n] : stop + offsets[n]], n, maps[1, start:stop])
        kirsch = _kirsch_responses(ring)
        _intensity_codes(
            ring,
            centre,
            _ranks(kirsch),
            maps[0, start:stop],
            maps[2, start:stop],
            maps[4, start:stop],
        )
        _direction_codes(ring, _ranks(np.abs(kirsch)), maps[3, start:stop], maps[5, start:stop])
        _gradient_codes(ring, centre, maps[6, start:stop], maps[7, start:stop])
    fused = maps[-1]
    for code in range(len(CODES)):
        one = maps[code]
        for p in range(len(fused)):
            fused[p] ^= one[p]
    return maps


@kernel
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for p in range(len(source)):  # several times faster than Numba's slice assignment
        target[p] = source[p]


@kernel
def _set_bit(bits: np.ndarray, n: int, code: np.ndarray) -> None:
    for p in range(len(bits)):
        code[p] |= byte(1 << n) if bits[p] else byte(0)


@kernel
def _gradient_parity(pixels: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """LGHP's six comparisons of the derivatives at 0°, 45°, 90° and 135°, XORed at each pixel.

    The centre cancels: G_α > G_β exactly when the neighbour at α is the darker.
    """
    parity, first, last = np.zeros(len(pixels), np.bool_), -offsets[3], len(pixels) - 1
    out = parity[first:last]
    for alpha in range(4):
        for beta in range(alpha + 1, 4):
            a, b = pixels[first + offsets[alpha] :], pixels[first + offsets[beta] :]
            for p in range(len(out)):
                out[p] ^= a[p] < b[p]
    return parity


@kernel
def _kirsch_responses(ring: np.ndarray) -> np.ndarray:
    """5 × three neighbours in a row, less 3 × the other five."""
    total, responses = np.zeros_like(ring[0]), np.empty_like(ring)
    for n in range(8):
        for p in range(len(total)):
            total[p] += ring[n, p]
    for n in range(8):
        before, after = ring[n - 1], ring[(n + 1) % 8]
        for p in range(len(total)):
            responses[n, p] = 8 * (before[p] + ring[n, p] + after[p]) - 3 * total[p]
    return responses


@kernel
def _ranks(values: np.ndarray) -> np.ndarray:
    """0 for the smallest of each pixel's eight values, up to 7; equal values rank by n."""
    ranks = np.zeros_like(values)
    for n in range(8):
        for m in range(n):
            a, b, rank_a, rank_b = values[n], values[m], ranks[n], ranks[m]
            for p in range(len(a)):
                higher = short(a[p] >= b[p])
                rank_a[p] += higher
                rank_b[p] += short(1 - higher)
    return ranks


@kernel
def _intensity_codes(
    ring: np.ndarray,
    centre: np.ndarray,
    ranks: np.ndarray,
    loop: np.ndarray,
    lbp: np.ndarray,
    ltp: np.ndarray,
) -> None:
    for n in range(8):
        bit, neighbour, rank = byte(1 << n), ring[n], ranks[n]
        for p in range(len(centre)):
            loop[p] |= byte(short(neighbour[p] >= centre[p]) << (rank[p] & 7))
        for p in range(len(centre)):
            step = short(neighbour[p] - centre[p])
            lbp[p] |= bit if step >= 0 else byte(0)
            ltp[p] |= bit if abs(step) >= LTP_MARGIN else byte(0)  # its upper XOR its lower code


@kernel
def _direction_codes(
    ring: np.ndarray, ranks: np.ndarray, ldp: np.ndarray, ldtp: np.ndarray
) -> None:
    for n in range(8):
        bit, near, far, rank = byte(1 << n), ring[n], ring[(n + 4) % 8], ranks[n]
        for p in range(len(ldp)):
            ldp[p] |= bit if rank[p] >= 5 else byte(0)
            across = short(near[p] - far[p])
            trit = byte((across < -LDTP_MARGIN) + 2 * (across > LDTP_MARGIN))
            ldtp[p] |= byte((rank[p] == 7) * byte(16 * n + 4 * trit) + (rank[p] == 6) * trit)


@kernel
def _gradient_codes(
    ring: np.ndarray, centre: np.ndarray, lgp: np.ndarray, hlgp: np.ndarray
) -> None:
    steps, total, count = np.empty_like(ring), np.zeros_like(centre), np.zeros_like(centre)
    inverses = np.zeros(len(centre))
    for n in range(8):
        step, neighbour = steps[n], ring[n]
        for p in range(len(centre)):
            step[p] = abs(neighbour[p] - centre[p])
            total[p] += step[p]
            count[p] += step[p] > 0
        for p in range(len(centre)):
            inverses[p] += 1 / step[p] if step[p] else 0
    # The least whole step that reaches the harmonic mean; the margin absorbs rounding in a tie.
    least = np.empty_like(centre)
    for p in range(len(centre)):
        least[p] = np.int32(np.ceil(count[p] / max(inverses[p], 1e-9) - 1e-11))
    for n in range(8):
        bit, step = byte(1 << n), steps[n]
        for p in range(len(centre)):
            lgp[p] |= bit if short(8 * step[p]) >= total[p] else byte(0)
            hlgp[p] |= bit if step[p] >= least[p] else byte(0)
