import base64
import io
import os

import numpy as np
import pytest
from PIL import Image

from ldlkit.encoders import images
from ldlkit.encoders.images import first_fault, locate, read_image, thumbnail

PIXELS = np.random.default_rng(0).integers(0, 256, (6, 10, 3), np.uint8)


def reread(image, path, **options):
    image.save(path, **options)
    assert first_fault([str(path)]) is None
    return np.asarray(read_image(str(path), 224))


@pytest.mark.parametrize("suffix", ["png", "webp"])
def test_exif_turns_an_image_upright(tmp_path, suffix):
    exif = Image.Exif()
    exif[0x0112] = 6  # to be turned clockwise
    lying = Image.fromarray(np.rot90(PIXELS))
    assert np.array_equal(reread(lying, tmp_path / f"a.{suffix}", exif=exif, lossless=True), PIXELS)
    assert reread(lying, tmp_path / "a.jpg", exif=exif).shape == PIXELS.shape


def test_unreadable_exif_spoils_no_picture(tmp_path):
    read = reread(Image.fromarray(PIXELS), tmp_path / "a.png", exif=b"Exif\0\0nonsense")
    assert np.array_equal(read, PIXELS)


@pytest.mark.parametrize(("dtype", "factor"), [(np.uint8, 1), (np.uint16, 257)])
def test_grey_keeps_its_levels(tmp_path, dtype, factor):
    grey = Image.fromarray(PIXELS[..., 0].astype(dtype) * factor)
    assert np.array_equal(reread(grey, tmp_path / "a.png"), PIXELS[..., [0, 0, 0]])


@pytest.mark.parametrize(
    ("mode", "colour", "options"),
    [
        ("RGBA", (9, 9, 9, 0), {}),
        ("LA", (9, 0), {}),
        ("P", 0, {"transparency": 0}),
        ("I;16", 900, {"transparency": 900}),
    ],
)
def test_what_is_transparent_is_white(tmp_path, mode, colour, options):
    assert (reread(Image.new(mode, (4, 4), colour), tmp_path / "a.png", **options) == 255).all()


def test_cmyk_keeps_its_colour(tmp_path):
    red = Image.new("CMYK", (8, 8), (0, 255, 255, 0))
    assert np.allclose(reread(red, tmp_path / "a.jpg"), [255, 0, 0], atol=3)


@pytest.mark.parametrize(
    ("cell", "problem"),
    [
        ("absent.png", "there is no file"),
        ("x" * 5000, "there is no file"),
        (".", "there is no file"),
        ("pipe.png", "there is no file"),
        ("empty.png", "no JPEG, PNG or WebP"),
        ("a.gif", "no JPEG, PNG or WebP"),
        ("cut.png", "damaged"),
        ("cut.jpg", "damaged"),
        ("cut.webp", "damaged"),
        ("wide.png", "pixels, which is the limit"),
        ("heavy.png", "100,000,001 bytes"),
        ("https://example.invalid/a.png", "nothing is fetched"),
        ("//example.invalid/a.png", "nothing is fetched"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_image_is_found_by_its_place(tmp_path, monkeypatch, cell, problem):
    monkeypatch.setattr(images, "MAX_PIXELS", 5000)
    picture = Image.fromarray(PIXELS).resize((60, 60))
    for name in "good.png", "a.gif", "cut.png", "cut.jpg", "cut.webp":
        picture.save(tmp_path / name)
    for path in tmp_path.glob("cut.*"):
        path.write_bytes(path.read_bytes()[:-200])
    Image.new("1", (5001, 1)).save(tmp_path / "wide.png")
    for name, size in ("empty.png", 0), ("heavy.png", images.MAX_BYTES + 1):
        (tmp_path / name).touch()
        os.truncate(tmp_path / name, size)
    os.mkfifo(tmp_path / "pipe.png")
    paths = [locate(each, tmp_path) for each in ("good.png", "", cell, "good.png")]
    for _ in range(2):
        place, found = first_fault(paths)
        assert place == 2
        assert problem in found


def test_an_image_is_checked_once_unless_it_changes(tmp_path, monkeypatch):
    reread(Image.fromarray(PIXELS), path := tmp_path / "a.png")
    with monkeypatch.context() as patch:
        patch.delattr(images, "read_image")
        assert first_fault([str(path)]) is None
    path.write_bytes(path.read_bytes()[:60])
    assert first_fault([str(path)])


def test_paths_from_windows_are_found(tmp_path):
    assert locate(r"photos\a.png", tmp_path) == str(tmp_path / "photos" / "a.png")


def test_a_thumbnail_is_small_and_tells_nothing_else(tmp_path):
    Image.new("RGB", (400, 200), "blue").save(tmp_path / "a.jpg", comment="Ann's house")
    content = base64.b64decode(thumbnail(str(tmp_path / "a.jpg"), 50).split(",")[1])
    assert Image.open(io.BytesIO(content)).size == (50, 25)
    assert b"Ann" not in content
