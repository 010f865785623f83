"""DICOM headers as scanners and converters really write them."""

import subprocess
import sys

import imagecodecs
import numpy as np
import pydicom
import pytest
from dicoms import write_dicom
from pydicom.pixels import apply_voi_lut

from covidlib.data import make_phantoms, read_image
from covidlib.data.images import looks_like_image

GREY = make_phantoms(n_patients=1, size=96).images[0]
GREY[0, :2] = 0, 255
DEEP = GREY.astype(np.uint16) * 16 + 3


def item(**elements):
    data = pydicom.Dataset()
    data.update(elements)
    return data


def table(entries, bits, dtype="<u2"):
    data = pydicom.Dataset()
    data.add_new("LUTDescriptor", "US", None if entries is None else [len(entries), 0, bits])
    data.add_new("LUTData", "OW", None if entries is None else entries.astype(dtype).tobytes())
    return [data]


RAMP, WINDOW = np.arange(4096), {"WindowCenter": 2048, "WindowWidth": 4096}
ENHANCED = item(
    PixelValueTransformationSequence=[item(RescaleSlope=2, RescaleIntercept=100)],
    FrameVOILUTSequence=[item(WindowCenter=100 + 4096, WindowWidth=8192)],
)
SAME_PICTURE = {
    "empty rescale": (DEEP, WINDOW | {"RescaleSlope": None, "RescaleIntercept": None}),
    "empty table": (DEEP, WINDOW | {"VOILUTSequence": table(None, 0)}),
    "empty function": (DEEP, WINDOW | {"VOILUTFunction": ""}),
    "a window that misses": (DEEP, {"WindowCenter": 20, "WindowWidth": 40}),
    "a table of bytes": (DEEP, {"VOILUTSequence": table(RAMP // 16, 8, "u1")}),
    "bytes in words": (DEEP, {"VOILUTSequence": table(RAMP // 16, 16)}),
    "12 of 16 bits used": (DEEP, {"VOILUTSequence": table(RAMP, 16)}),
    "a falling table": (4095 - DEEP, {"VOILUTSequence": table(RAMP[::-1] * 16, 16)}),
    "inverse": (4095 - DEEP, WINDOW | {"PresentationLUTShape": "INVERSE"}),
    "inverse, said twice": (
        4095 - DEEP,
        {"PresentationLUTShape": "INVERSE", "photometric": "MONOCHROME1"},
    ),
}


@pytest.mark.parametrize("form", SAME_PICTURE)
def test_odd_headers_give_the_picture(form, tmp_path):
    pixels, header = SAME_PICTURE[form]
    write_dicom(tmp_path / "a", pixels, bits=12, **header)
    assert np.abs(read_image(tmp_path / "a") - GREY.astype(int)).max() <= 1


@pytest.mark.parametrize("place", ["Shared", "PerFrame"])
def test_an_enhanced_files_rescale_and_window_are_applied(place, tmp_path):
    write_dicom(tmp_path / "a", DEEP // 2, **{f"{place}FunctionalGroupsSequence": [ENHANCED]})
    assert np.abs(read_image(tmp_path / "a") - GREY / 2).max() <= 1


@pytest.mark.parametrize("function", ["LINEAR", "LINEAR_EXACT", "SIGMOID"])
def test_windows_equal_pydicoms(function, tmp_path):
    write_dicom(
        tmp_path / "a", DEEP, bits=12, WindowCenter=1500, WindowWidth=900, VOILUTFunction=function
    )
    theirs = apply_voi_lut(DEEP, pydicom.dcmread(tmp_path / "a")) / 4095 * 255
    assert np.abs(read_image(tmp_path / "a") - theirs).max() <= 0.501


@pytest.mark.parametrize("window", [{}, {"WindowCenter": [45, -550], "WindowWidth": [360, 1300]}])
def test_all_ct_gets_one_lung_window(window, tmp_path):
    units = np.array([[-1350, -1000, -850, -600, 40, 900]])
    header = window | {"Modality": "CT", "RescaleSlope": 1, "RescaleIntercept": -1024}
    write_dicom(tmp_path / "a", (units + 1024).astype(np.int16), **header)
    assert read_image(tmp_path / "a").tolist() == [[0, 60, 85, 128, 236, 255]]


@pytest.mark.parametrize(("kind", "value"), [("SS", -2000), ("US", 63536)])
def test_padding_is_left_out_of_the_stretch(kind, value, tmp_path):
    write_dicom(tmp_path / "a", np.pad(GREY.astype(np.int16) * 5 + 1, 4, constant_values=-2000))
    scan = pydicom.dcmread(tmp_path / "a")
    scan.add_new("PixelPaddingValue", kind, value)
    scan.save_as(tmp_path / "a")
    assert np.array_equal(read_image(tmp_path / "a"), np.pad(GREY, 4))


@pytest.mark.parametrize("implicit", [True, False])
def test_a_file_with_no_preamble_and_no_extension_is_read(implicit, tmp_path):
    write_dicom(tmp_path / "a", GREY)
    pydicom.dcmwrite(
        tmp_path / "b",
        item(**{e.keyword: e.value for e in pydicom.dcmread(tmp_path / "a")}),
        implicit_vr=implicit,
        little_endian=True,
    )
    assert b"DICM" not in (tmp_path / "b").read_bytes()
    assert looks_like_image(tmp_path / "b")
    assert np.array_equal(read_image(tmp_path / "b"), GREY)


def test_a_12_bit_jpeg_is_read(tmp_path):
    write_dicom(tmp_path / "a", DEEP, bits=12, **WINDOW)
    scan = pydicom.dcmread(tmp_path / "a")
    scan.PixelData = pydicom.encaps.encapsulate(
        [imagecodecs.jpeg8_encode(DEEP, 100, bitspersample=12)]
    )
    scan["PixelData"].VR = "OB"
    scan.file_meta.TransferSyntaxUID = pydicom.uid.JPEGExtended12Bit
    scan.save_as(tmp_path / "a")
    assert np.abs(read_image(tmp_path / "a") - GREY.astype(int)).max() <= 1


def test_a_folder_called_dl_does_not_stop_the_decoders(tmp_path):
    (tmp_path / "dl").mkdir()
    write_dicom(tmp_path / "a", DEEP, syntax=pydicom.uid.JPEGLosslessSV1)
    program = "from covidlib.data import read_image; print(read_image('a').shape); import dl"
    assert subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path) == b"(96, 96)\n"
