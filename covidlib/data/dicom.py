"""DICOM files, shown as a viewer would show them, but CT always in a lung window."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import imagecodecs
import numpy as np
from PIL import Image
from scipy.special import expit

from covidlib._core.errors import InputError
from covidlib.data.pixels import check_single_picture, to_uint8

# pydicom imports gdcm, which looks for Python 2's `dl` and would take any folder of that name.
_hides_dl = "dl" not in sys.modules
sys.modules.setdefault("dl", None)  # type: ignore[arg-type]
import pydicom  # noqa: E402
from pydicom.encaps import generate_frames  # noqa: E402
from pydicom.pixels import apply_color_lut, apply_modality_lut  # noqa: E402

if _hides_dl:
    del sys.modules["dl"]

LUNG_WINDOW = -600, 1500  # centre and width, in Hounsfield units
FEWEST_SHOWN = 0.05  # a window that holds less of the pixels' range is not this picture's
KEPT = {"patient": "PatientID", "view": "ViewPosition", "age": "PatientAge", "sex": "PatientSex"}
FIRST_GROUPS = (b"\x02\x00", b"\x08\x00")  # with which a file starts if it has no preamble


def is_dicom(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(132)
    return start[128:] == b"DICM" or (start[:2] in FIRST_GROUPS and start[3:4] == b"\0")


def read_dicom(path: Path) -> Image.Image:
    """Decode the picture. Of the rest of the header, only `KEPT` goes into ``info``."""
    header = pydicom.dcmread(path, defer_size="1 MB", force=True)
    if "Rows" not in header:
        raise InputError("a DICOM file with no picture, such as a report; remove it")
    check_single_picture(header.Columns, header.Rows, int(header.get("NumberOfFrames") or 1))
    pixels = _stored_pixels(header)
    if header.PhotometricInterpretation == "PALETTE COLOR":
        pixels = to_uint8(apply_color_lut(pixels, header)[..., :3])
    elif pixels.ndim == 3:
        pixels = to_uint8(pixels)
    else:
        pixels = _grey_levels(pixels, _display_settings(header))
    picture = Image.fromarray(pixels)
    picture.info = {name: str(header.get(tag) or "").strip() for name, tag in KEPT.items()}
    picture.info.update(format="DICOM", channels=header.SamplesPerPixel)
    return picture


def _stored_pixels(header: pydicom.Dataset) -> np.ndarray:
    if "TransferSyntaxUID" not in header.file_meta:
        is_implicit, _ = header.original_encoding
        uids = pydicom.uid.ImplicitVRLittleEndian, pydicom.uid.ExplicitVRLittleEndian
        header.file_meta.TransferSyntaxUID = uids[0] if is_implicit else uids[1]
    if (
        header.file_meta.TransferSyntaxUID == pydicom.uid.JPEGExtended12Bit
        and header.BitsStored > 8
    ):
        # None of pydicom's own decoders under a permissive licence reads these.
        return imagecodecs.jpeg8_decode(next(generate_frames(header.PixelData, number_of_frames=1)))
    return header.pixel_array


def _display_settings(header: pydicom.Dataset) -> pydicom.Dataset:
    """The header with an enhanced file's settings brought to the top, and empty ones left out."""
    places = [header]
    for name in ("SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence"):
        for group in header.get(name) or []:
            places += group.get("PixelValueTransformationSequence") or []
            places += group.get("FrameVOILUTSequence") or []
    settings = pydicom.Dataset()
    settings.file_meta = header.file_meta
    settings.RescaleSlope, settings.RescaleIntercept = 1, 0
    for place in places:
        for group in (0x0008, 0x0028, 0x2050):  # the modality, the pixels and their presentation
            settings.update({e.tag: e for e in place.group_dataset(group) if not e.is_empty})
    return settings


def _grey_levels(stored: np.ndarray, settings: pydicom.Dataset) -> np.ndarray:
    is_padding = _padding(stored, settings)
    values = apply_modality_lut(stored, settings).astype(float)
    is_inverted = (
        settings.PhotometricInterpretation == "MONOCHROME1"
        or settings.get("PresentationLUTShape") == "INVERSE"
    )
    inside = values[~is_padding]
    shown: np.ndarray | None
    if _is_in_hounsfield_units(inside, settings):
        shown, is_inverted = _windowed(inside, *LUNG_WINDOW), False
    else:
        shown = _as_the_header_asks(inside, settings)
    grey = np.zeros(stored.shape, np.uint8)
    if shown is not None:
        grey[~is_padding] = np.rint(255 * (1 - shown if is_inverted else shown))
    elif is_inverted:
        white = apply_modality_lut(np.array([2**settings.BitsStored - 1]), settings)
        grey[~is_padding] = _bytes(white - inside, settings)
    else:
        grey[~is_padding] = _bytes(inside, settings)
    return grey


def _bytes(values: np.ndarray, settings: pydicom.Dataset) -> np.ndarray:
    are_bytes = settings.BitsStored == 8 and np.array_equal(values, values.clip(0, 255).round())
    return values.astype(np.uint8) if are_bytes else to_uint8(values)


def _padding(stored: np.ndarray, settings: pydicom.Dataset) -> np.ndarray:
    tags = [tag for tag in ("PixelPaddingValue", "PixelPaddingRangeLimit") if tag in settings]
    # Writers often give a negative value as unsigned; casting to the pixels' type undoes that.
    limits = np.array([settings.get(tag) for tag in tags], np.int64).astype(stored.dtype)
    is_padding = (stored >= limits.min()) & (stored <= limits.max()) if tags else None
    return np.zeros(stored.shape, bool) if is_padding is None or is_padding.all() else is_padding


def _is_in_hounsfield_units(values: np.ndarray, settings: pydicom.Dataset) -> bool:
    """True of CT slices, and not of a scanner's overview or of a screenshot of a slice."""
    is_slice = settings.get("Modality") == "CT" and "LOCALIZER" not in settings.get("ImageType", "")
    return is_slice and (settings.RescaleIntercept < -500 or values.min() < -500)


def _as_the_header_asks(values: np.ndarray, settings: pydicom.Dataset) -> np.ndarray | None:
    """From 0 to 1, by the look-up table or else the first window. None if both miss."""
    views: list[Callable[[np.ndarray], np.ndarray]] = [
        partial(_looked_up, table=table)
        for table in settings.get("VOILUTSequence", [])[:1]
        if table.get("LUTDescriptor") and table.get("LUTData")
    ]
    if "WindowCenter" in settings and "WindowWidth" in settings:
        centre, width = np.ravel(settings.WindowCenter)[0], np.ravel(settings.WindowWidth)[0]
        if width > 0:
            function = settings.get("VOILUTFunction")
            views.append(partial(_windowed, centre=centre, width=width, function=function))
    low, high = np.percentile(values, [1, 99])
    usual_range = np.linspace(low, high, 1000)
    for view in views:
        shown = view(usual_range)
        if np.mean((shown > 1 / 255) & (shown < 254 / 255)) >= FEWEST_SHOWN:
            return view(values)
    return None


def _windowed(
    values: np.ndarray, centre: float, width: float, function: str | None = None
) -> np.ndarray:
    """The three functions of the standard's section C.11.2.1."""
    if function == "SIGMOID":
        return expit(4 * (values - centre) / width)
    if function != "LINEAR_EXACT":
        centre, width = centre - 0.5, max(width - 1, 1e-9)
    return ((values - centre) / width + 0.5).clip(0, 1)


def _looked_up(values: np.ndarray, table: pydicom.Dataset) -> np.ndarray:
    """The entries' declared depth is often not the one they use, so their largest is white."""
    n_entries, first, _ = table.LUTDescriptor
    entries = table.LUTData
    if isinstance(entries, bytes):
        entries = np.frombuffer(
            entries, "<u2" if len(entries) >= 2 * (n_entries or 2**16) else "u1"
        )
    places = (np.rint(values).astype(int) - first).clip(0, len(entries) - 1)
    return np.asarray(entries)[places] / max(np.max(entries), 1)
