import cv2
import numpy as np
import pytest
import tifffile
from dicoms import write_dicom
from PIL import Image
from pydicom import uid

from covidlib._core.errors import InputError
from covidlib.data import make_phantoms, read_image

GREY = make_phantoms(n_patients=1, size=96).images[0][:, :80].copy()
WIDE = GREY.astype(np.uint16)
TWELVE_BITS = (WIDE * 13 + np.arange(80) % 13).astype(np.uint16)


def pillow(pixels, mode=None, kind="PNG", **options):
    return lambda path: Image.fromarray(pixels).convert(mode).save(path, kind, **options)


def opencv(pixels):
    return lambda path: path.write_bytes(cv2.imencode(".png", pixels)[1].tobytes())


def dicom(pixels, **options):
    return lambda path: write_dicom(path, pixels, **options)


def pages(*arrays):
    return lambda path: [tifffile.imwrite(path, array, append=True) for array in arrays]


def turned(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return exif


LOSSLESS = {
    **{f"png {mode}": pillow(GREY, mode) for mode in ("L", "LA", "P", "RGB", "RGBA")},
    **{f"tiff {mode}": pillow(GREY, mode, "TIFF") for mode in ("L", "RGB", "CMYK", "I", "F")},
    "bmp": pillow(GREY, None, "BMP"),
    "webp": pillow(GREY, None, "WEBP", lossless=True),
    "png turned": pillow(np.rot90(GREY), exif=turned(6)),
    "tiff turned": pillow(np.rot90(GREY), None, "TIFF", exif=turned(6)),
    "png 16 turned": pillow(np.rot90(WIDE * 257), exif=turned(6)),
    **{f"png 16 by {factor}": pillow(WIDE * factor) for factor in (1, 16, 256, 257)},
    "png 12": pillow(np.rint(GREY / 255 * 4095).astype(np.uint16)),
    "png 16 rgb": opencv(np.dstack([WIDE * 16] * 3)),
    "png 16 rgba": opencv(np.dstack([WIDE * 257] * 3 + [np.full_like(WIDE, 65535)])),
    "tiff 16 big-endian": lambda path: tifffile.imwrite(path, WIDE * 257, byteorder=">"),
    "tiff 16 rgb": lambda path: tifffile.imwrite(path, np.dstack([WIDE * 16] * 3)),
    "tiff white is zero": lambda path: tifffile.imwrite(path, ~GREY, photometric="miniswhite"),
    "tiff 16 white is zero": lambda path: tifffile.imwrite(
        path, ~(WIDE * 257), photometric="miniswhite"
    ),
    "tiff floats to one": pillow((GREY / 255).astype(np.float32), None, "TIFF"),
    "tiff 16 planar rgb": lambda path: tifffile.imwrite(
        path, np.stack([WIDE * 16] * 3), photometric="rgb", planarconfig="separate"
    ),
    "tiff signed bytes": lambda path: tifffile.imwrite(path, (WIDE - 128).astype(np.int8)),
    "tiff doubles": lambda path: tifffile.imwrite(path, GREY / 255),
    "tiff 16 lzw": lambda path: tifffile.imwrite(path, WIDE * 257, compression="lzw"),
    "tiff 16 turned": pillow(np.rot90(WIDE * 257), None, "TIFF", exif=turned(6)),
    "tiff with a preview": pages(GREY, GREY[::4, ::4]),
    "tiff 16 after its preview": pages(GREY[::4, ::4], WIDE * 257),
    "dicom 8": dicom(GREY),
    "dicom 12": dicom(WIDE * 16, bits=12),
    "dicom rgb": dicom(np.dstack([GREY] * 3), photometric="RGB"),
    "dicom inverted": dicom(~GREY, photometric="MONOCHROME1"),
    "dicom 12 inverted": dicom(4095 - WIDE * 16, bits=12, photometric="MONOCHROME1"),
    "dicom window": dicom(WIDE * 4 + 500, WindowCenter=[1010.5, 9], WindowWidth=[1021, 9]),
    "dicom rescale": dicom(
        GREY.astype(np.int16) - 7,
        RescaleSlope=2,
        RescaleIntercept=-986,
        WindowCenter=-744.5,
        WindowWidth=511,
    ),
    **{
        f"dicom {syntax.keyword}": dicom(WIDE * 257, syntax=syntax)
        for syntax in (
            uid.RLELossless,
            uid.JPEGLosslessSV1,
            uid.JPEGLSLossless,
            uid.JPEG2000Lossless,
        )
    },
}


@pytest.mark.parametrize("form", LOSSLESS)
def test_every_lossless_form_gives_the_same_pixels_whatever_its_extension(form, tmp_path):
    LOSSLESS[form](path := tmp_path / "scan %1 (é).JPG")
    assert np.array_equal(read_image(path), GREY)
    assert np.array_equal(read_image(str(path), rgb=True), np.dstack([GREY] * 3))
    assert read_image(path).dtype == np.uint8


@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
def test_jpegs_are_turned_upright(mode, tmp_path):
    pillow(np.rot90(GREY, -1), mode, "JPEG", quality=95, exif=turned(8))(tmp_path / "a.png")
    assert np.abs(read_image(tmp_path / "a.png") - GREY.astype(int)).mean() < 2


@pytest.mark.parametrize("offset", [0, 40_000])
@pytest.mark.parametrize("write", [pillow, dicom, lambda pixels: opencv(np.dstack([pixels] * 3))])
def test_deep_pixels_are_stretched_and_never_turn_white_or_black(write, offset, tmp_path):
    write(TWELVE_BITS + offset)(tmp_path / "a")
    stretched = (TWELVE_BITS - TWELVE_BITS.min()) / np.ptp(TWELVE_BITS) * 255
    assert np.abs(read_image(tmp_path / "a") - stretched).max() <= 0.501


def test_what_transparency_hides_is_black(tmp_path):
    pillow(np.dstack([GREY, (GREY > 99) * np.uint8(255)]))(tmp_path / "a.png")
    assert np.array_equal(read_image(tmp_path / "a.png"), GREY * (GREY > 99))


def cut_short(write):
    return lambda path: (write(path), path.write_bytes(path.read_bytes()[:1500]))


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: None, "no such file"),
        (lambda path: path.touch(), "not a PNG"),
        (cut_short(pillow(GREY)), "cannot be decoded"),
        (cut_short(dicom(GREY)), "cannot be decoded"),
        (lambda path: Image.new("1", (9000, 8000)).save(path, "PNG"), "64,000,000"),
        (lambda path: Image.new("1", (20_000, 20_000)).save(path, "PNG"), "64,000,000"),
        (lambda path: tifffile.imwrite(path, np.stack([GREY] * 5)), "5 frames"),
        (pages(GREY, GREY[2:, 2:]), "2 frames"),
        (dicom(np.stack([GREY] * 5)), "5 frames"),
        (pillow(np.full((4, 4), np.nan, np.float32), None, "TIFF"), "NaN"),
    ],
)
def test_bad_files_are_refused_by_name(write, cause, tmp_path):
    write(tmp_path / "bad.png")
    with pytest.raises(InputError, match=rf"bad\.png: .*{cause}"):
        read_image(tmp_path / "bad.png")
