"""The finder of copies, on phantoms and on real images."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

from benchmarks.alterations import ALTERATIONS, altered
from covidlib.data import load_dataset, make_phantoms, read_image
from covidlib.data.copies import SAME_PICTURE, find_alike
from covidlib.data.survey import sketch


def chests(n=20, **dials):
    return [
        Image.fromarray(i)
        for i in make_phantoms(n_patients=n, images_per_patient=1, **dials).images
    ]


def sketches(pictures):
    return np.stack([sketch(np.asarray(picture)) for picture in pictures])


def copies(pictures, others=None):
    pairs = find_alike(sketches(pictures), others and sketches(others))
    return set(pairs[pairs["likeness"] >= SAME_PICTURE][["one", "other"]].itertuples(False, None))


@pytest.mark.parametrize("name", ["covid_ct", "ozturk_cxr", "radiography_3class"])
def test_97_percent_of_real_copies_are_found_whatever_was_done_to_them(name, real_sample):
    data, rng = load_dataset(name, sample=True), np.random.default_rng(0)
    paths = data.table.drop_duplicates("picture")["path"][:50]
    originals = [Image.fromarray(read_image(path)) for path in paths]
    kinds = [[kind] for kind in ALTERATIONS] + [list(ALTERATIONS)]
    sources = np.arange(104) % len(originals)
    made = [altered(originals[s], kinds[n % len(kinds)], rng) for n, s in enumerate(sources)]
    found = copies(made, originals)
    assert found <= set(enumerate(sources))
    assert len(found) >= 0.97 * len(made)


def test_childrens_chests_form_no_chain(real_sample):
    table = load_dataset("radiography_3class", sample=True).table
    assert table["group"][table["label"] != "covid"].is_unique


@pytest.mark.parametrize("modality", ["xray", "ct"])
def test_a_margin_letters_or_a_mask_do_not_make_pictures_alike(modality):
    pictures = chests(modality=modality)
    framed = [ImageOps.expand(picture, 80) for picture in pictures]
    for picture in framed:
        ImageDraw.Draw(picture).text((10, 10), "R  PORTABLE\nAP SUPINE", 255, font_size=44)
    lungs = make_phantoms(modality, n_patients=1).masks[0]
    for alike in (framed, [np.asarray(picture) * lungs for picture in pictures]):
        assert find_alike(sketches(alike)).empty


def test_many_copies_of_one_picture_are_one_set_and_blank_pictures_do_no_harm(tmp_path):
    pictures, rng = chests(6), np.random.default_rng(0)
    pictures += [altered(pictures[0], ["turned", "cropped"], rng) for _ in range(20)]
    pictures += [Image.new("L", (9, 9), grey) for grey in (0, 200)]
    (tmp_path / "covid").mkdir()
    for number, picture in enumerate(pictures):
        picture.save(tmp_path / "covid" / f"{number:02}.png")
    sets = load_dataset(tmp_path).table["picture"]
    assert np.flatnonzero(sets == sets[0]).tolist() == [0, *range(12, 32)]
    assert sets.nunique() == 14


def test_neighbouring_slices_are_not_called_copies():
    """The body stays, and the vessels inside the lungs change from one slice to the next."""
    images, masks, _ = make_phantoms("ct", n_patients=5, images_per_patient=1)
    vessels = np.random.default_rng(0).random((2, len(images), 64, 64)) > 0.93
    slices = [
        np.where(masks & spots.repeat(4, 1).repeat(4, 2), 170, images).astype(np.uint8)
        for spots in vessels
    ]
    assert not copies([*slices[0], *slices[1]])
    assert len(copies([*slices[0], *slices[0][..., ::-1]])) == len(images)
