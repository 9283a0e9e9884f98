"""Starts, restarts, stopping and reports."""

import re
from itertools import pairwise

import numpy as np
import pytest
import reference
import samples
from numpy.testing import assert_allclose, assert_array_equal

import ckmeans
from ckmeans import KMeans, k_means

X = samples.clustered(np.random.default_rng(0), 1000, 3)


def steps_of(X, k=8, weights=None, **params):
    steps = []
    model = KMeans(k, callback=steps.append, **{"random_state": 0, **params})
    return model.fit(X, sample_weight=weights), steps


@pytest.mark.parametrize(
    ("init", "runs"),
    [
        ("k-means++", 1),
        ("min-max", 1),
        ("robin", 1),
        ("random", 10),
        ("random-partition", 10),
        (X[:8], 1),
        (lambda X, k, random_state: X[random_state.choice(len(X), k, replace=False)], 10),
    ],
)
def test_the_best_of_the_automatic_restarts_wins(init, runs):
    model, steps = steps_of(X, init=init)
    last = list({step.restart: step for step in steps}.values())
    best = min(last, key=lambda step: step.inertia)
    assert len(last) == runs
    assert len({step.inertia for step in last}) > runs // 10
    assert (model.inertia_, model.n_iter_) == (best.inertia, best.iteration)
    assert_array_equal(model.cluster_centers_, best.centers)
    assert_array_equal(model.labels_, best.labels)
    assert_array_equal(model.cluster_sizes_, np.bincount(best.labels))


def test_restarts_from_one_start_warn():
    with pytest.warns(RuntimeWarning, match="n_init=3 has no effect"):
        _, steps = steps_of(X, init=X[:8], n_init=3)
    assert steps[-1].restart == 0


def test_random_partition_starts_near_the_mean():
    """From -e and +e, one iteration splits a symmetric line in the middle."""
    line = np.linspace(-1, 1, 100_001)[:, None]
    model = KMeans(2, init="random-partition", n_init=1, max_iter=1, random_state=0).fit(line)
    assert_allclose(np.sort(model.cluster_centers_[:, 0]), [-0.5, 0.5], atol=0.005)


@pytest.mark.parametrize("tol", [1e-1, 1e-2, 1e-4])
@pytest.mark.parametrize("outlier", [0, 1e6])
def test_tol_stops_at_the_first_small_shift(tol, outlier):
    data = np.r_[X, [[outlier] * 3]]
    weights = np.random.default_rng(0).random(len(data))
    start = data[-8:]
    _, steps = steps_of(data, weights=weights, init=start, tol=0)
    mean = np.average(data, axis=0, weights=weights)
    variance = np.average((data - mean) ** 2, axis=0, weights=weights).mean()
    shifts = [((b - a) ** 2).sum() for a, b in pairwise([start, *(s.centers for s in steps)])]
    expected = next(
        step.iteration
        for step, shift in zip(steps, shifts, strict=True)
        if shift <= tol * min(variance, 8 * step.inertia / weights.sum())
    )
    model = KMeans(8, init=start, tol=tol).fit(data, sample_weight=weights)
    assert (model.n_iter_, model.converged_) == (expected, True)


def test_converged_says_whether_rows_were_still_moving():
    full, steps = steps_of(X, tol=0)
    assert [step.n_moved == 0 for step in steps[-3:]] == [False, True, True]
    for max_iter, converged in [(full.n_iter_ - 2, False), (full.n_iter_ - 1, True)]:
        model = KMeans(8, tol=0, max_iter=max_iter, random_state=0).fit(X)
        assert (model.n_iter_, model.converged_) == (max_iter, converged)


def test_a_callback_ends_the_fit_and_its_restarts():
    seen = []
    model = KMeans(8, n_init=5, random_state=0, callback=lambda s: seen.append(s) or len(seen) == 2)
    model.fit(X)
    assert (len(seen), model.n_iter_, model.converged_) == (2, 2, False)
    assert_array_equal(model.labels_, reference.nearest(X, model.cluster_centers_)[0])


def test_a_callback_cannot_change_the_result():
    def vandal(step):
        step.labels[:] = -5
        step.centers[:] = np.nan

    watched = KMeans(8, random_state=0, callback=vandal).fit(X)
    assert watched.inertia_ == KMeans(8, random_state=0).fit(X).inertia_


def test_verbose(capsys):
    model, steps = steps_of(X, verbose=1)
    out, err = capsys.readouterr()
    lines = re.findall(r"iteration (\d+): (\d+) rows moved, [\d.]+ s\n", err)
    assert lines == [(str(step.iteration), str(step.n_moved)) for step in steps]
    assert (out, len(lines)) == ("", model.n_iter_)


def test_weights_equal_repeats():
    counts = np.random.default_rng(0).integers(4, size=len(X))
    weighted = KMeans(8, init=X[:8]).fit(X, sample_weight=counts)
    repeated = KMeans(8, init=X[:8]).fit(np.repeat(X, counts, axis=0))
    assert_array_equal(weighted.cluster_centers_, repeated.cluster_centers_)
    assert_array_equal(np.repeat(weighted.labels_, counts), repeated.labels_)
    assert weighted.inertia_ == pytest.approx(repeated.inertia_, rel=1e-13)
    assert weighted.n_iter_ == repeated.n_iter_


def test_empty_clusters_take_the_farthest_rows_in_order():
    """100 is farthest, but alone in its cluster."""
    model = KMeans(4, init=[[-99], [0], [50], [-98]], max_iter=1)
    model.fit([[0], [1], [9], [7], [100]])
    assert model.cluster_centers_.ravel().tolist() == [9, 0.5, 100, 7]


@pytest.mark.parametrize("init", ["k-means++", "random", "random-partition"])
def test_too_few_rows_of_positive_weight(init):
    weights = np.arange(len(X)) < 2
    with pytest.warns(ckmeans.ConvergenceWarning, match="Only 2 of the 4"):
        model = KMeans(4, init=init, random_state=0).fit(X, sample_weight=weights)
    assert model.inertia_ == 0
    assert {*map(tuple, model.cluster_centers_)} == {*map(tuple, X[:2])}


def test_duplicates_that_start_on_their_centers_take_one_iteration():
    rows = [[0, 0], [1, 1], [1, 1], [1, 0], [0, 1]]
    with pytest.warns(ckmeans.ConvergenceWarning, match="Only 4 of the 5"):
        assert KMeans(5, init=rows).fit(rows).n_iter_ == 1


def test_from_centers_predicts_and_fits():
    model = KMeans.from_centers(X[:3].astype("f4"), max_iter=1)
    assert model.cluster_centers_.dtype == np.float32
    assert_array_equal(model.predict(X[:3]), [0, 1, 2])
    expected = KMeans(3, init=X[:3].astype("f4"), max_iter=1).fit(X)
    assert model.fit(X).inertia_ == expected.inertia_


def test_the_function_and_the_shortcuts_match_the_estimator():
    weights = np.arange(len(X))
    model = KMeans(4, random_state=3).fit(X, sample_weight=weights)
    centers, labels, *rest = k_means(
        X, 4, sample_weight=weights, random_state=3, return_n_iter=True
    )
    assert_array_equal(centers, model.cluster_centers_)
    assert rest == [model.inertia_, model.n_iter_]
    fresh = KMeans(4, random_state=3)
    assert_array_equal(fresh.fit_predict(X, sample_weight=weights), labels)
    assert_array_equal(fresh.fit_transform(X, sample_weight=weights), model.transform(X))
