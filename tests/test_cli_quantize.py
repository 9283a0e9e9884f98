"""`ckmeans quantize`."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from test_cli_runner import failure, in_empty_folder, run, save  # noqa: F401

from ckmeans.image import quantize

Image = pytest.importorskip("PIL.Image")

NOISE = np.random.default_rng(0).integers(0, 256, (20, 30, 3), np.uint8)
FEW = np.array([[[255, 0, 0, 255], [0, 90, 0, 128], [0, 0, 0, 0]], [[9, 9, 200, 255]] * 3], "u1")


def quantized(image, k, name="in.png", **options):
    image.save(name, **options)
    done = run("quantize", name, "-k", k, "-o", "out.png")
    assert (done.status, done.err) == (0, "")
    with Image.open("out.png") as result:
        assert (result.format, result.mode) == ("PNG", "P")
        return result.copy()


@pytest.mark.parametrize("k", [1, 16, 256])
def test_the_png_has_the_library_s_palette(k):
    palette, indices = quantize(NOISE, k, random_state=0)
    assert_array_equal(quantized(Image.fromarray(NOISE), k).convert("RGB"), palette[indices])


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA", "CMYK"])
def test_few_colours_come_back_exactly(mode):
    image = Image.fromarray(FEW).convert(mode)
    result = quantized(image, 4, "in.tiff" if mode == "CMYK" else "in.png")
    assert_array_equal(result.convert("RGBA"), image.convert("RGBA"))


def test_a_transparent_colour_stays_transparent():
    result = quantized(Image.fromarray(FEW[..., :3]), 4, transparency=(255, 0, 0))
    assert_array_equal(result.convert("RGBA").getchannel("A"), [[0, 255, 255], [255, 255, 255]])


def test_sixteen_bit_grey_is_scaled():
    image = Image.fromarray(np.array([[0, 257 * 100, 65535]], np.uint16))
    assert_array_equal(quantized(image, 3).convert("L"), [[0, 100, 255]])
    assert_array_equal(
        quantized(image, 3, transparency=0).convert("RGBA").getchannel("A"), [[0, 255, 255]]
    )


@pytest.mark.parametrize("name", ["in.png", "in.tiff"])
def test_a_turned_photograph_comes_out_upright(name):
    exif = Image.Exif()
    exif[0x0112] = 6
    result = quantized(Image.fromarray(FEW[..., :3]), 4, name, exif=exif)
    assert_array_equal(result.convert("RGB"), np.rot90(FEW[..., :3], -1))
    assert 0x0112 not in result.getexif()


@pytest.mark.parametrize("name", ["in.png", "in.jpg", "in.tiff"])
@pytest.mark.parametrize(("orientation", "dpi"), [(3, (300, 100)), (6, (100, 300))])
def test_the_resolution_turns_with_the_photograph(name, orientation, dpi):
    exif = Image.Exif()
    exif[0x0112] = orientation
    result = quantized(Image.fromarray(NOISE), 4, name, exif=exif, dpi=(300, 100))
    assert result.info["dpi"] == pytest.approx(dpi, abs=0.02)


def test_the_colour_profile_and_resolution_are_kept():
    cms = pytest.importorskip("PIL.ImageCms")
    profile = cms.ImageCmsProfile(cms.createProfile("sRGB")).tobytes()
    result = quantized(Image.fromarray(NOISE), 4, "in.jpg", icc_profile=profile, dpi=(300, 300))
    assert result.info["icc_profile"] == profile
    assert result.info["dpi"] == pytest.approx((300, 300), abs=0.01)


def test_what_cannot_be_quantized_is_refused():
    image = Image.fromarray(NOISE)
    image.save("in.png")
    image.save("film.gif", save_all=True, append_images=[image.rotate(180)])
    image.convert("F").save("float.tiff")
    save(Path("in.png").read_bytes()[:300], "cut.png")
    save("words", "words.png")
    for source, target, cause in [
        ("in.png", "in.png", "is the input"),
        ("in.png", "out.jpg", "is a PNG"),
        ("film.gif", "out.png", "several frames"),
        ("float.tiff", "out.png", "32-bit"),
        ("cut.png", "out.png", "is damaged"),
        ("words.png", "out.png", "not an image"),
        ("absent.png", "out.png", "No such file"),
    ]:
        assert cause in failure("quantize", source, "-k", 4, "-o", target)
    assert "at most 256" in run("quantize", "in.png", "-k", 257, "-o", "out.png").err
