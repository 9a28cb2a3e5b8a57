"""The fitting problems that the speed goal is stated on, and their common objective.

`make(name, seed, scale)` is deterministic. Tune on one seed and scale; report on others.
The last four of `WORKLOADS` are real data, the same at every seed and scale. `SHAPES` vary one thing
at a time: size, classes, balance, weights, penalty, or how X is stored.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.special import expit, logsumexp

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@dataclass(frozen=True)
class Problem:
    X: Any  # ndarray, CSR matrix or pandas frame
    y: np.ndarray
    C: float = 1.0
    l1_ratio: float = 0.0
    weights: np.ndarray | None = None  # with a mean of 1
    stored: Callable[[Any], Any] = lambda X: X  # as logitkit gets it; a peer gets its favourite layout

    def matrix(self) -> Any:
        """X as numbers: a frame's numeric columns, then every level of each category."""
        if not hasattr(self.X, "select_dtypes"):
            return self.X
        rows = len(self.X)
        blocks = [sp.csr_matrix(self.X.select_dtypes("number").to_numpy())]
        for _, column in self.X.select_dtypes("category").items():
            parts = (np.ones(rows), column.cat.codes.to_numpy(), np.arange(rows + 1))
            blocks.append(sp.csr_matrix(parts, shape=(rows, len(column.cat.categories))))
        return sp.hstack(blocks, format="csr")

    def objective(self, coef: np.ndarray, intercept: np.ndarray) -> float:
        """scikit-learn's objective divided by the row count, in float64."""
        coef = np.atleast_2d(np.asarray(coef, dtype=np.float64))
        z = self.matrix() @ coef.T + np.ravel(intercept)
        if len(coef) == 1:
            loss = np.logaddexp(0.0, (1 - 2 * self.y) * z[:, 0])
        else:
            loss = logsumexp(z, axis=1) - z[np.arange(len(z)), self.y]
        loss = loss if self.weights is None else loss * self.weights
        ridge, lasso = (coef**2).sum() / 2, np.abs(coef).sum()
        penalty = (1 - self.l1_ratio) * ridge + self.l1_ratio * lasso
        return float((loss.sum() + penalty / self.C) / len(loss))


def _correlated(rng: np.random.Generator, rows: int, cols: int, decay: float) -> np.ndarray:
    """Unit-variance columns whose covariance has eigenvalues falling as k ** -decay."""
    rotation = np.linalg.qr(rng.standard_normal((cols, cols)))[0]
    mix = np.arange(1, cols + 1)[:, None] ** (-decay / 2) * rotation
    return rng.standard_normal((rows, cols)) @ (mix / np.linalg.norm(mix, axis=0))


def _labels(rng: np.random.Generator, z: np.ndarray, spread: float, shift: float) -> np.ndarray:
    return (rng.random(len(z)) < expit((z - z.mean()) / z.std() * spread + shift)).astype(np.int64)


def _table(rng: np.random.Generator, rows: int, cols: int, raw: bool, shift: float = -1.5) -> Problem:
    X = _correlated(rng, rows, cols, decay=1.0)
    X[:, ::5] = np.exp(0.7 * X[:, ::5])  # amounts
    X[:, 1::5] = X[:, 1::5] > 1.0  # flags
    X = (X - X.mean(0)) / X.std(0)
    y = _labels(rng, X @ rng.standard_normal(cols), spread=2.0, shift=shift)
    if raw:
        X = (X + rng.uniform(0, 4, cols)) * 10 ** rng.uniform(-1, 3, cols)
    return Problem(X, y)


def _tf_idf(X: Any) -> Any:
    X.data *= np.log(X.shape[0] / (1.0 + X.getnnz(axis=0)))[X.indices] + 1
    X.data /= np.repeat(sp.linalg.norm(X, axis=1), np.diff(X.indptr))
    return X


def _text(rng: np.random.Generator, rows: int, words: int, l1_ratio: float, C: float) -> Problem:
    row = np.repeat(np.arange(rows), rng.lognormal(4.3, 0.6, rows).astype(int) + 1)
    zipf = 1.0 / (np.arange(words) + 10.0)
    word = rng.permutation(words)[rng.choice(words, len(row), p=zipf / zipf.sum())]
    X = _tf_idf(sp.csr_matrix((np.ones(len(row)), (row, word)), shape=(rows, words)))
    truth = rng.standard_normal(words) * (rng.random(words) < 0.05)
    return Problem(X, _labels(rng, X @ truth, spread=4.0, shift=0.0), C, l1_ratio)


def _topics(rng: np.random.Generator, rows: int, words: int, classes: int) -> Problem:
    """TF-IDF of short texts, in which one word in five comes from its class's own vocabulary."""
    y, zipf = rng.integers(classes, size=rows), 1.0 / (np.arange(words) + 5.0)
    row = np.repeat(np.arange(rows), rng.lognormal(3.8, 0.5, rows).astype(int) + 1)
    word = rng.choice(words, len(row), p=zipf / zipf.sum())
    word = np.where(
        rng.random(len(row)) < 0.2, (word + rng.integers(words, size=classes)[y[row]]) % words, word
    )
    return Problem(_tf_idf(sp.csr_matrix((np.ones(len(row)), (row, word)), shape=(rows, words))), y, C=100.0)


def _counted(problem: Problem) -> Problem:
    """Small whole numbers in place of TF-IDF, so that rows are long and the default penalty is weak."""
    return replace(problem, X=(6 * problem.X).ceil(), C=1.0)


def _cross_posted(rng: np.random.Generator, problem: Problem) -> Problem:
    """One text in fifty repeats another, under a label of its own."""
    rows = np.arange(len(problem.y))
    rows[::50] = rng.choice(rows, len(rows[::50]))
    return replace(problem, X=problem.X[rows])


def _embeddings(rng: np.random.Generator, rows: int, cols: int) -> Problem:
    X = (_correlated(rng, rows, cols, decay=1.0) + rng.normal(0, 0.5, cols)).astype(np.float32)
    return Problem(X, _labels(rng, X @ rng.standard_normal(cols), spread=4.0, shift=0.0))


def _categories(
    rng: np.random.Generator, rows: int, sizes: tuple[int, ...] = (2, 5, 12, 30, 50, 100, 300, 500)
) -> Problem:
    import pandas as pd

    numbers = _correlated(rng, rows, 8, decay=1.0)
    frame = pd.DataFrame(numbers).add_prefix("x")
    z = numbers @ rng.normal(0, 0.4, 8)
    for k, levels in enumerate(sizes):
        share = 1.0 / np.arange(1, levels + 1)
        codes = rng.choice(levels, rows, p=share / share.sum())
        frame[f"c{k}"] = pd.Categorical.from_codes(codes, [f"v{i:06}" for i in range(levels)])
        frame[f"c{k}"] = frame[f"c{k}"].cat.remove_unused_categories()
        z += rng.normal(0, 0.5, levels)[codes]
    return Problem(frame, _labels(rng, z, spread=1.5, shift=-2.0))


def _classes(rng: np.random.Generator, rows: int, cols: int, classes: int) -> Problem:
    X = _correlated(rng, rows, cols, decay=1.2)
    z = X @ rng.standard_normal((cols, classes))
    return Problem(X, np.argmax(z / z.std() * 4 + rng.gumbel(size=z.shape), axis=1))


def _wide(rng: np.random.Generator, rows: int, cols: int) -> Problem:
    X = rng.standard_normal((rows, cols))
    for j in range(1, cols):
        X[:, j] = 0.6 * X[:, j - 1] + 0.8 * X[:, j]
    signal = X[:, rng.choice(cols, 30, replace=False)] @ rng.standard_normal(30)
    return Problem(X, _labels(rng, signal, spread=4.0, shift=0.0), C=0.1, l1_ratio=1.0)


def _factors(rng: np.random.Generator, rows: int, cols: int) -> Problem:
    """Many columns, which share 50 hidden factors."""
    X = rng.standard_normal((rows, 50)) @ rng.normal(0, 0.1, (50, cols))
    X += rng.normal(0, 0.7, X.shape)
    return Problem(X, _labels(rng, X @ rng.standard_normal(cols), spread=3.0, shift=0.0), C=0.01)


def _weighted(rng: np.random.Generator, problem: Problem) -> Problem:
    weights = rng.lognormal(0, 1, len(problem.y))
    return replace(problem, weights=weights / weights.mean())


def _polars_text(frame: Any) -> Any:
    import polars as pl

    return pl.from_pandas(frame).with_columns(pl.col(pl.Categorical).cast(pl.String))


def _real_table(name: str) -> Problem:
    import pandas as pd

    frame = pd.read_parquet(DATA / name)
    y = frame.pop("y").to_numpy(np.int64)
    numbers = frame.select_dtypes("number").astype(float)
    return Problem(numbers.join(frame.drop(columns=numbers.columns).astype("category")), y)


def _sms() -> Problem:
    path = DATA / "sms_spam.npz"
    return Problem(sp.csr_matrix(sp.load_npz(path), dtype=float), np.load(path)["y"].astype(np.int64))


def _mnist() -> Problem:
    arrays = np.load(DATA / "mnist_5k.npz")
    return Problem(arrays["X"] / 255.0, arrays["y"].astype(np.int64))


WORKLOADS: dict[str, Callable[[np.random.Generator, float], Problem]] = {
    "small": lambda rng, s: _table(rng, int(1_000 * s), 10, raw=True),
    "tall-raw": lambda rng, s: _table(rng, int(1_000_000 * s), 50, raw=True),
    "tall-scaled": lambda rng, s: _table(rng, int(500_000 * s), 100, raw=False),
    "embeddings": lambda rng, s: _embeddings(rng, int(100_000 * s), 768),
    "categories": lambda rng, s: _categories(rng, int(1_000_000 * s)),
    "classes": lambda rng, s: _classes(rng, int(60_000 * s), 200, 10),
    "text-l2": lambda rng, s: _text(rng, int(200_000 * s), 100_000, l1_ratio=0.0, C=10.0),
    "text-l1": lambda rng, s: _text(rng, int(200_000 * s), 100_000, l1_ratio=1.0, C=1.0),
    "wide-l1": lambda rng, s: _wide(rng, int(1_000 * s), 20_000),
    "adult": lambda rng, s: _real_table("adult.parquet"),
    "flights": lambda rng, s: _real_table("flights.parquet"),
    "sms": lambda rng, s: _sms(),
    "mnist": lambda rng, s: _mnist(),
}

SHAPES: dict[str, Callable[[np.random.Generator, float], Problem]] = {
    "rows-100": lambda rng, s: _table(rng, int(100 * s), 5, raw=True),
    "rows-100-l1": lambda rng, s: replace(_table(rng, int(100 * s), 20, raw=False), l1_ratio=1.0),
    "rows-150-classes": lambda rng, s: _classes(rng, int(150 * s), 4, 3),
    "rows-5000": lambda rng, s: _table(rng, int(5_000 * s), 40, raw=False),
    "rows-5000-l1": lambda rng, s: replace(_table(rng, int(5_000 * s), 200, raw=False), C=0.05, l1_ratio=1.0),
    "tall-l1": lambda rng, s: replace(_table(rng, int(200_000 * s), 100, raw=False), C=0.005, l1_ratio=0.5),
    "sms-l1": lambda rng, s: replace(_sms(), l1_ratio=1.0),
    "columns-5000": lambda rng, s: _factors(rng, int(10_000 * s), 5_000),
    "columns-5000-wide": lambda rng, s: replace(_factors(rng, int(500 * s), 5_000), C=1.0),
    "rows-100-wide": lambda rng, s: replace(_factors(rng, int(100 * s), 5_000), C=1.0),
    "classes-100": lambda rng, s: _classes(rng, int(20_000 * s), 50, 100),
    "classes-wide": lambda rng, s: _classes(rng, int(4_000 * s), 1_024, 20),
    "topics": lambda rng, s: _topics(rng, int(2_000 * s), 7_000, 100),
    "news": lambda rng, s: _cross_posted(rng, replace(_topics(rng, int(5_000 * s), 50_000, 20), C=10.0)),
    "counts": lambda rng, s: _cross_posted(rng, _counted(_topics(rng, int(5_000 * s), 40_000, 2))),
    "levels-100000": lambda rng, s: _categories(rng, int(500_000 * s), (12, 100_000)),
    "rare": lambda rng, s: _table(rng, int(500_000 * s), 30, raw=True, shift=-8.9),
    "weights": lambda rng, s: _weighted(rng, _table(rng, int(300_000 * s), 40, raw=True)),
    "no-penalty": lambda rng, s: replace(_table(rng, int(200_000 * s), 60, raw=True), C=np.inf),
    "weak": lambda rng, s: replace(_embeddings(rng, int(10_000 * s), 384), C=1e6),
    "weak-text": lambda rng, s: _text(rng, int(30_000 * s), 50_000, l1_ratio=0.0, C=1e4),
    "weak-mnist": lambda rng, s: replace(_mnist(), C=1e3),
    "strong": lambda rng, s: replace(_table(rng, int(200_000 * s), 60, raw=False), C=1e-6),
    "strong-text": lambda rng, s: _text(rng, int(100_000 * s), 50_000, l1_ratio=0.0, C=1e-3),
    "column-major": lambda rng, s: replace(_table(rng, int(200_000 * s), 80, True), stored=np.asfortranarray),
    "csc": lambda rng, s: replace(_text(rng, int(100_000 * s), 50_000, 0.0, 1.0), stored=sp.csc_matrix),
    "csc-l1": lambda rng, s: replace(_text(rng, int(100_000 * s), 50_000, 1.0, 1.0), stored=sp.csc_matrix),
    "polars-text": lambda rng, s: replace(
        _categories(rng, int(300_000 * s), (3, 20, 200)), stored=_polars_text
    ),
}


def make(name: str, seed: int = 0, scale: float = 1.0) -> Problem:
    return (WORKLOADS | SHAPES)[name](np.random.default_rng(seed), scale)
