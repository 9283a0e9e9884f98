import platform

import numpy as np
import pytest
import reference
from numpy.testing import assert_array_equal
from scipy import ndimage

from ckmeans import KMeans
from ckmeans.image import _histogram, _pixels, quantize, segment
from ckmeans.metrics import adjusted_rand_score

DTYPES = ["u1", "i1", "u2", ">u2", "i4", "i8", "f2", "f4", "f8"]
CHANNELS = [(), (1,), (2,), (3,), (4,)]


def picture(seed, channels=(3,), dtype="u1", shape=(40, 50)):
    """Smooth colours from 0 to 127. Any alpha has transparent, translucent and opaque parts."""
    values = np.random.default_rng(seed).normal(size=(*shape, *channels))
    values = ndimage.gaussian_filter(values, 3, axes=(0, 1))
    values = (64 + 40 * values / values.std()).clip(0, 127)
    if channels in [(2,), (4,)]:
        values[..., -1] = (3 * values[..., -1] - 128).clip(0, 127)
    return values.astype(dtype)


def rows(image):
    return np.atleast_3d(image).reshape(image.shape[0] * image.shape[1], -1).astype(float)


def error(image, palette, indices):
    return np.mean((palette[indices].astype(float) - image) ** 2)


def pieces(labels):
    return sum(ndimage.label(labels == j)[1] for j in np.unique(labels))


@pytest.fixture(params=["whole", "tiled", "sampled"])
def each_size(request, monkeypatch):
    """Take small images along the paths of large ones."""
    if request.param != "whole":
        monkeypatch.setattr(_pixels, "TILE", 170)
        monkeypatch.setattr(_histogram, "ENTRIES_PER_PIXEL", 1 << 24)
    if request.param == "sampled":
        monkeypatch.setattr(_histogram, "MAX_COLORS", 300)
        monkeypatch.setattr(_histogram, "MAX_WIDE_COLORS", 300)


@pytest.mark.parametrize("dtype", [*DTYPES, "?"])
@pytest.mark.parametrize("channels", CHANNELS)
def test_an_image_of_few_colours_comes_back_exactly(channels, dtype, each_size):
    rng = np.random.default_rng(0)
    image = picture(0, channels, dtype)[::9, 7][rng.integers(4, size=(3, 400))]
    image[-1, -1] = 1  # a colour that only the last pixel has
    n_colors = len(np.unique(rows(image), axis=0))
    for asked in n_colors, 1000:
        palette, indices = quantize(image, asked)
        assert (len(palette), palette.dtype, indices.dtype) == (n_colors, image.dtype, np.uint8)
        assert_array_equal(palette[indices], image)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("channels", [(), (1,), (3,)])
def test_each_pixel_takes_its_nearest_entry(channels, dtype, each_size):
    image = picture(1, channels, dtype)
    palette, indices = quantize(image, 12, random_state=0)
    assert (palette.shape, palette.dtype) == ((12, *channels), image.dtype)
    distances = ((rows(image)[:, None] - rows(palette[None])) ** 2).sum(axis=2)
    assert_array_equal(indices.ravel(), distances.argmin(axis=1))
    assert len(np.unique(indices)) == 12
    assert error(image, palette, indices) < 0.3 * image.astype(float).var()


def test_colours_count_by_their_pixels(each_size):
    image = np.repeat([0, 10, 200], [900, 100, 1]).astype(np.uint8)[None]
    assert quantize(image, 2, random_state=0)[0].tolist() == [1, 200]
    assert quantize(image, 1)[0].tolist() == [round(image.mean())]


@pytest.mark.parametrize("seed", range(8))
def test_grey_levels_are_near_the_optimum(seed):
    image = picture(seed, ())
    values, counts = np.unique(image, return_counts=True)
    n, s, q = (np.append(0, np.cumsum(counts * values.astype(float) ** p)) for p in range(3))
    n, s, q = (total - total[:, None] for total in (n, s, q))
    costs = np.where(n > 0, q - s**2 / n.clip(1), np.inf)  # of one level for values i to j
    best = costs[0]
    for _ in range(7):
        best = (best[:, None] + costs).min(axis=0)
    assert error(image, *quantize(image, 8, random_state=seed)) < 1.1 * best[-1] / image.size


def test_a_glaring_highlight_takes_only_its_own_entry():
    image = picture(2, dtype="f4", shape=(100, 100))
    plain = error(image, *quantize(image, 8, random_state=0))
    for glare in 700, 1e9:
        image[0, 0] = glare
        assert error(image, *quantize(image, 9, random_state=0)) < 1.1 * plain


@pytest.mark.parametrize("n_colors", [2, 16, 100])
@pytest.mark.parametrize("side", [30, 60, 300])
def test_pooled_colours_give_nearly_the_error_of_a_whole_fit(side, n_colors):
    image = np.random.default_rng(side).integers(256, size=(side, side, 3), dtype="u1")
    pixels = image.reshape(-1, 3)
    palette, indices = quantize(image, n_colors, random_state=0)
    labels, distances = reference.nearest(pixels, palette)
    assert_array_equal(indices.ravel(), labels)
    whole = KMeans(n_colors, refine=False, random_state=0).fit(pixels)
    assert distances.sum() < 1.03 * whole.inertia_


def test_more_than_256_entries():
    image = picture(3)
    palette, indices = quantize(image, 300, random_state=0)
    assert (len(palette), indices.dtype, indices.max()) == (300, np.uint16, 299)


def test_zero_has_one_sign():
    assert quantize([[0.0, -0.0, 1.0]], 2)[0].tolist() == [0, 1]


@pytest.mark.parametrize("function", [quantize, segment])
def test_layout_and_threads_do_not_matter(function):
    image = picture(4, shape=(200, 150))[::-1, ::2, ::-1]
    image.flags.writeable = False
    expected = function(image.copy(), 9, random_state=5, n_threads=1)
    for twin in image, np.asfortranarray(image):
        np.testing.assert_equal(function(twin, 9, random_state=5, n_threads=3), expected)


@pytest.mark.parametrize("n_colors", [2, 3, 20])
@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
@pytest.mark.parametrize("channels", [(2,), (4,)])
def test_transparent_and_opaque_pixels_stay_so(channels, dtype, n_colors, each_size):
    image = picture(5, channels, dtype)
    palette, indices = quantize(image, n_colors, random_state=0)
    assert len(palette) == n_colors
    for level in 0, 127:
        assert set(palette[indices][image[..., -1] == level, -1]) == {level}


def test_a_lone_transparent_or_opaque_pixel_stays_so(each_size):
    image = picture(6, (4,))
    image[..., -1] = 100
    image[7, 7, -1], image[9, 9, -1] = 0, 255
    palette, indices = quantize(image, 6, random_state=0)
    assert palette[indices.diagonal()[[7, 9, 11]], -1].tolist() == [0, 255, 100]


def test_hidden_colours_take_no_entries():
    image = np.random.default_rng(0).integers(256, size=(30, 30, 4), dtype=np.uint8)
    image[..., -1] = 0
    image[0, :3] = visible = [[255, 0, 0, 255], [250, 0, 0, 255], [3, 200, 90, 77]]
    palette, indices = quantize(image, 4, random_state=0)
    assert palette[indices[0, :3]].tolist() == visible
    assert not palette[indices[1:]].any()


def test_translucent_colours_look_right_on_black_and_on_white():
    def over(image, ground):
        opacity = image[..., -1:] / 127
        return opacity * image[..., :-1] + (1 - opacity) * ground

    image = picture(7, (4,))
    palette, indices = quantize(image, 64, random_state=0)
    for ground in 0, 127:
        seen = over(image, ground)
        assert np.mean((over(palette[indices], ground) - seen) ** 2) < 0.05 * seen.var()
    assert quantize(image, 1)[0][0, -1] == round(image[..., -1].mean())


def test_an_even_alpha_changes_nothing():
    image = picture(8)
    palette, indices = quantize(np.insert(image, 3, 255, axis=2), 10, random_state=0)
    np.testing.assert_equal((palette[:, :3], indices), quantize(image, 10, random_state=0))
    assert set(palette[:, 3]) == {255}


@pytest.mark.parametrize("mode", ["RGB", "P", "CMYK"])
def test_pillow_images_are_read_as_colours(mode):
    image = pytest.importorskip("PIL.Image").fromarray(picture(9)).convert(mode)
    palette, indices = quantize(image, 5000)
    assert_array_equal(palette[indices], np.asarray(image.convert("RGB")))


@pytest.mark.parametrize("n_colors", [16, 256])
def test_a_photograph_comes_out_better_than_by_median_cut(n_colors):
    image = pytest.importorskip("skimage.data").chelsea()
    peer = pytest.importorskip("PIL.Image").fromarray(image).quantize(n_colors, kmeans=1)
    peer_error = error(image, np.reshape(peer.getpalette(), (-1, 3)), np.asarray(peer))
    assert error(image, *quantize(image, n_colors, random_state=0)) < peer_error


@pytest.mark.memory
@pytest.mark.skipif(platform.system() != "Linux", reason="reads /proc")
@pytest.mark.parametrize("shape", [(4000, 6000), (4000, 6000, 3)])
def test_24_megapixels_need_at_most_three_times_their_size(shape, run_python):
    ratio = run_python(f"""
        import re, numpy as np, ckmeans.image
        def resident(field):
            return int(re.search(field + r":\\s*(\\d+)", open("/proc/self/status").read())[1])
        image = np.random.default_rng(0).integers(256, size={shape}, dtype=np.uint8)
        with open("/proc/self/clear_refs", "w") as file:
            file.write("5")
        before = resident("VmRSS")
        ckmeans.image.quantize(image, 16, random_state=0, n_threads=2)
        print(1024 * (resident("VmHWM") - before) / image.nbytes)
    """)
    assert float(ratio) <= 3


def two_discs():
    """Return a noisy image of two red discs on grey, and its three regions."""
    y, x = np.mgrid[:60, :100]
    regions = (np.hypot(y - 30, x - 25) < 14) + 2 * (np.hypot(y - 30, x - 75) < 9)
    image = np.array([[120, 120, 120], [230, 30, 30], [230, 30, 30]])[regions]
    return image + np.random.default_rng(0).normal(0, 8, image.shape), regions


@pytest.mark.parametrize("weight", [0, 0.3])
def test_segments_follow_colour_and_connection_tells_twins_apart(weight, each_size):
    image, regions = two_discs()
    labels = segment(image, 2, position_weight=weight, random_state=0)
    assert adjusted_rand_score((regions > 0).ravel(), labels.ravel()) == 1
    labels = segment(image, 3, position_weight=weight, connected=True, random_state=0)
    assert adjusted_rand_score(regions.ravel(), labels.ravel()) == 1


def test_position_alone_divides_a_flat_image():
    labels = segment(np.zeros((20, 80)), 2, position_weight=1, random_state=0)
    assert pieces(labels) == 2
    assert abs(labels.mean() - 0.5) < 0.03
    assert not segment(np.zeros((20, 80)), 2).any()


def test_position_weight_means_the_same_at_any_depth():
    image = picture(10)
    labels = [segment(image, 8, position_weight=w, random_state=0) for w in (0.01, 1, 30)]
    assert pieces(labels[0]) > pieces(labels[1]) > pieces(labels[2]) >= 8
    assert_array_equal(segment(image / 128, 8, position_weight=1, random_state=0), labels[1])


@pytest.mark.parametrize("seed", range(40))
def test_connected_segments_are_one_region_each(seed):
    rng = np.random.default_rng(seed)
    shape = (*rng.choice([1, 2, 9, 30], 2), *CHANNELS[seed % 5])
    image = rng.integers(rng.choice([2, 256]), size=shape)
    n_segments = int(rng.integers(1, 20))
    options = {"position_weight": rng.choice([0, 0.5, 5]), "random_state": seed}
    labels = segment(image, n_segments, connected=True, **options)
    expected = min(n_segments, pieces(segment(image, n_segments, **options)))
    assert (labels.shape, labels.dtype) == (shape[:2], np.int32)
    assert_array_equal(np.unique(labels), range(expected))
    assert pieces(labels) == expected


@pytest.mark.parametrize("function", [quantize, segment])
@pytest.mark.parametrize(
    ("image", "count", "options", "kind", "message"),
    [
        ([1, 2], 2, {}, ValueError, r"shape .* not \(2,\)"),
        (np.zeros((3, 8, 8)), 2, {}, ValueError, "up to 4 channels"),
        (np.zeros((0, 8, 3)), 2, {}, ValueError, "empty"),
        ("photo.png", 2, {}, TypeError, "real numbers"),
        ([[1j]], 2, {}, TypeError, "real numbers"),
        ([[0, 1], [np.nan, 1]], 2, {}, ValueError, "nan at row 1, column 0"),
        ([[[0, 0, 0], [0, 0, -np.inf]]], 2, {}, ValueError, "-inf at row 0, column 1"),
        (np.ma.masked_equal([[0, 1]], 1), 2, {}, ValueError, "masked"),
        ([[[0, 1], [0, -1]]], 2, {}, ValueError, "negative alpha at row 0, column 1"),
        ([[0]], 0, {}, ValueError, "n_.* at least 1"),
        ([[0]], 2.0, {}, TypeError, "n_.* integer"),
        ([[0]], 2, {"n_threads": 0}, ValueError, "n_threads"),
        ([[0]], 2, {"random_state": "a"}, TypeError, "random_state"),
    ],
)
def test_bad_input(function, image, count, options, kind, message):
    with pytest.raises(kind, match=message):
        function(image, count, **options)


@pytest.mark.parametrize(
    ("name", "value", "kind"),
    [
        ("position_weight", -1, ValueError),
        ("position_weight", np.nan, ValueError),
        ("position_weight", "1", TypeError),
        ("connected", "no", TypeError),
    ],
)
def test_bad_segment_options(name, value, kind):
    with pytest.raises(kind, match=name):
        segment([[0, 1]], 2, **{name: value})
