"""Each example runs, draws, and finds what the docs say that it finds."""

import re
import runpy
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

matplotlib = pytest.importorskip("matplotlib")
matplotlib.use("agg")
plt = pytest.importorskip("matplotlib.pyplot")

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"


@pytest.fixture
def run(monkeypatch):
    """Run an example that needs the given modules, and return its variables."""

    def run(name, *needs):
        for module in needs:
            pytest.importorskip(module)
        return SimpleNamespace(**runpy.run_path(str(EXAMPLES / f"{name}.py")))

    monkeypatch.setattr(plt, "show", lambda: plt.gcf().canvas.draw())
    yield run
    plt.close("all")


def test_every_example_has_a_test_and_a_place_in_the_docs():
    page = (ROOT / "docs" / "examples.md").read_text("utf-8")
    for path in EXAMPLES.glob("*.py"):
        assert f"test_{path.stem}" in globals()
        assert f"examples/{path.name}" in page
    pictures = {f"pictures/{path.name}" for path in ROOT.glob("docs/pictures/*")}
    assert set(re.findall(r"pictures/\w+\.png", page)) == pictures


def test_photograph(run, capsys):
    run("photograph", "sklearn", "PIL")
    assert float(re.search(r"error: ([\d.]+)", capsys.readouterr().out)[1]) < 7


def test_steps(run):
    found = run("steps")
    assert_allclose(found.model.cluster_centers_, found.means, atol=0.2)
    assert len(plt.gcf().axes) == 2 * found.model.n_iter_


def test_strips(run):
    found = run("strips", "sklearn")
    assert found.accuracy < 0.6
    assert found.model.inertia_ < found.strips_inertia
    assert found.mixture_accuracy > 0.99


def test_customers(run):
    found = run("customers", "pandas")
    assert found.choice.k == 4
    assert found.unscaled_accuracy < 0.8 < 0.95 < found.accuracy
    expected = np.where(found.kind == "professionals", "(new)", found.kind)
    assert np.mean(found.segments == expected) > 0.95


def test_documents(run):
    found = run("documents", "sklearn")
    assert found.accuracy > 0.6
    assert any("matrix" in words for words in found.top_words)
    assert any("filter" in words for words in found.top_words)


def test_palette(run):
    sizes = run("palette", "skimage").sizes
    assert sizes[4] < sizes[16] < sizes[64] < sizes["original"] / 4


def test_segments(run):
    pieces = run("segments", "skimage").pieces
    assert pieces[1] > 12
    assert pieces[2:] == [12, 150]


def test_anomalies(run):
    found = run("anomalies", "sklearn")
    assert found.caught == len(found.frauds)
    assert found.false_alarms < 10


def test_digits(run):
    accuracies = run("digits", "sklearn").accuracies
    assert 0.88 < accuracies[1] < 0.95 < accuracies[6]


@pytest.mark.skipif(not find_spec("faiss"), reason="needs faiss")
def test_codebook(run_python):
    # In a process of its own, since faiss brings another OpenMP runtime.
    printed = run_python((EXAMPLES / "codebook.py").read_text("utf-8"), MPLBACKEND="agg")
    recalls = [float(recall) for recall in re.findall(r"recall ([\d.]+)", printed)]
    assert recalls == sorted(recalls)
    assert recalls[0] < 0.9 < recalls[-1]


def test_playground(run):
    from matplotlib.backend_bases import KeyEvent, MouseEvent

    window = run("playground").playground
    canvas = window.figure.canvas

    def press(key):
        canvas.callbacks.process("key_press_event", KeyEvent("key_press_event", canvas, key))
        return window.ax.get_title().split()[0]

    def click(point, button):
        x, y = window.ax.transData.transform(point)
        event = MouseEvent("button_press_event", canvas, x, y, button)
        canvas.callbacks.process("button_press_event", event)

    press("x")
    assert press(" ") == "Place"
    for point in (2, 2), (2, 4), (9, 2), (9, 4):
        click(point, 1)
    for point in (1, 3), (5, 3):
        click(point, 3)
    assert [press(" ") for _ in range(3)] == ["Assign:", "Update:", "Converged:"]
    assert_allclose(window.centers, [[2, 3], [9, 3]], atol=0.05)


def test_make_pictures(run, tmp_path):
    figure, ax = plt.subplots()
    ax.plot([0, 1])
    run("make_pictures").save(figure, tmp_path / "line.png")
    saved = 255 * plt.imread(tmp_path / "line.png")[..., :3]
    assert np.abs(saved - np.asarray(figure.canvas.buffer_rgba())[..., :3]).mean() < 0.1
