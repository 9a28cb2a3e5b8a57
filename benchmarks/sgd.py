"""Time SGD against scikit-learn's, each through its public call: python benchmarks/sgd.py [rows] [columns]"""

import sys
from time import perf_counter

import numpy as np
from scipy.special import expit
from sklearn.linear_model import SGDClassifier
from sklearn.metrics import log_loss
from workloads import make

import logitkit as lk

RATE, REPEATS = 0.001, 3


def race(X, y, epochs):
    peer = SGDClassifier(
        loss="log_loss", penalty=None, learning_rate="constant", eta0=RATE, max_iter=epochs, tol=None
    )
    ours, theirs = [], []
    for _ in range(REPEATS):  # in turns, so that both meet the same machine
        start = perf_counter()
        trace = lk.textbook.sgd(X, y, rate=RATE, steps=epochs)
        middle = perf_counter()
        peer.fit(X, y)
        ours.append(middle - start)
        theirs.append(perf_counter() - middle)
    print(
        f"{epochs} epochs: logitkit {min(ours):.3f} s (cost {trace.costs[-1]:.4f}), "
        f"scikit-learn {min(theirs):.3f} s (cost {log_loss(y, peer.predict_proba(X)):.4f}), "
        f"lead {min(theirs) / min(ours):.1f}x"
    )


def main(rows=1_000_000, columns=50):
    random = np.random.default_rng(0)
    X = random.standard_normal((rows, columns))
    y = (random.random(rows) < expit(X @ random.normal(0, 0.3, columns))).astype(int)
    for epochs in (1, 5):
        race(X, y, epochs)
    print("Sparse rows")
    text = make("text-l2", scale=rows / 1e6)
    for epochs in (1, 5):
        race(text.X, text.y, epochs)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
