import numpy as np
import pytest


@pytest.fixture(scope="session")
def exams(shared):
    return np.loadtxt(shared / "data/ex4x.dat"), np.loadtxt(shared / "data/ex4y.dat")


@pytest.fixture(scope="session")
def made():
    def made(classes=2, rows=200, seed=0):
        """Columns that are mostly zeros, so that a sparse copy stays sparse."""
        random = np.random.default_rng(seed)
        X = random.normal(0.5, 1, (rows, 4)) * (random.random((rows, 4)) < 0.35)
        return X, (X @ random.normal(size=(4, classes)) + random.gumbel(size=(rows, classes))).argmax(axis=1)

    return made
