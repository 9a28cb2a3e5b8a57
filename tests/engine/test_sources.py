"""The engine gives the same answer wherever the rows live."""

import copy
import os
import signal
from functools import partial
from itertools import pairwise

import dask
import numpy as np
import pytest
from distributed import Client, LocalCluster

import oracle
from logitkit.engine import Penalty, solve
from logitkit.matrix import from_columns
from logitkit.sources import Cluster, Memory, Rows, Stream

ROWS, EDGES = 60_000, [0, 7, 7, 20_000, 21_000, 45_000, 60_000]


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def problem(classes, odd):
    X, y = oracle.simulate(ROWS, 6, classes)
    X, y = X[y.argsort()] + [0, 1e6, 0, 0, 0, 0], np.sort(y)
    if odd:
        X[:, 4], X[:, 5] = X[:, 0] - X[:, 2], np.arange(ROWS) >= ROWS - 5
    return X, y, np.random.default_rng(0).random(ROWS), np.arange(ROWS) % 97


def part(X, y, weights, groups):
    return Rows(from_columns(list(X.T), len(y)), y, weights, groups=groups) if len(y) else None


def spread(kind, arrays):
    parts = [part(*(array[a:b] for array in arrays)) for a, b in pairwise(EDGES)]
    blocks = [partial(copy.copy, rows) for rows in parts]
    source = Stream(blocks) if kind == "stream" else Cluster([dask.delayed(block)() for block in blocks])
    return source.describe(ROWS, parts[0].X)


OPTIONS = {
    "plain": {"covariance": True},
    "separated and aliased": {"covariance": True},
    "ridge": {"penalty": Penalty(30.0, standardize=True), "exact": True},
    "elastic net": {"penalty": Penalty(300.0, 0.5), "exact": True},
}


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("case", OPTIONS)
@pytest.mark.parametrize("kind", ["stream", "cluster"])
def test_estimates_and_errors_match_those_in_memory(kind, case, classes, request):
    if kind == "cluster":
        request.getfixturevalue("client")
    arrays = problem(classes, odd="aliased" in case)
    near, far = (
        solve(source, classes, "abcdef", **OPTIONS[case])
        for source in (Memory(part(*arrays)), spread(kind, arrays))
    )
    assert [str(warning) for warning in far.warnings] == [str(warning) for warning in near.warnings]
    finite = near.infinite == 0
    np.testing.assert_allclose(far.coef[finite], near.coef[finite], rtol=1e-8, atol=1e-10)
    if near.peak:
        for errors in (
            lambda peak: peak.covariance(),
            lambda peak: peak.robust("HC3"),
            lambda peak: peak.clustered(97),
        ):
            np.testing.assert_allclose(errors(far.peak).diagonal(), errors(near.peak).diagonal(), rtol=2e-8)


def test_a_stream_is_fitted_in_few_passes():
    source = spread("stream", problem(2, odd=False))
    solve(source, 2, "abcdef", covariance=True)
    assert len(source.passes) <= 5


def test_the_answer_survives_the_death_of_a_worker(client, monkeypatch):
    source = spread("cluster", problem(2, odd=False))
    whole, calls, plain_sum = solve(source, 2, "abcdef", covariance=True), [], Cluster.sum

    def sum_after_a_death(self, function):
        calls.append(self)
        if len(calls) == 4:
            holder = max(client.has_what().items(), key=lambda item: len(item[1]))[0]
            os.kill(client.run(os.getpid)[holder], signal.SIGKILL)
        return plain_sum(self, function)

    monkeypatch.setattr(Cluster, "sum", sum_after_a_death)
    hurt = solve(source, 2, "abcdef", covariance=True)
    assert len(calls) > 4
    np.testing.assert_array_equal(hurt.coef, whole.coef)
    np.testing.assert_array_equal(hurt.covariance, whole.covariance)
