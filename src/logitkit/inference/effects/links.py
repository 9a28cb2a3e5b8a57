"""From rows' scores to their probabilities, with the two derivatives that effects and their errors need."""

from abc import ABC, abstractmethod

import numpy as np

from logitkit.engine import probabilities


class Link(ABC):
    """Derivatives are shaped like the scores."""

    p: np.ndarray  # a column for each outcome that has effects
    parallel = True  # whether a column of the data moves all of a row's scores alike

    @abstractmethod
    def __init__(self, z: np.ndarray) -> None: ...

    @abstractmethod
    def first(self, k: int) -> np.ndarray:
        """The derivative of outcome k's probability in the scores."""

    @abstractmethod
    def second(self, k: int, d: np.ndarray) -> np.ndarray:
        """The derivative in the scores of that probability's slope along `d`."""


class Sigmoid(Link):
    def __init__(self, z: np.ndarray) -> None:
        self._event = probabilities(z)
        self.p = self._event[:, None]

    def first(self, k: int) -> np.ndarray:
        return self._event * (1 - self._event)

    def second(self, k: int, d: np.ndarray) -> np.ndarray:
        return self.first(k) * (1 - 2 * self._event) * d


class Softmax(Link):
    parallel = False

    def __init__(self, z: np.ndarray) -> None:
        self.p = probabilities(z)

    def first(self, k: int) -> np.ndarray:
        return self.p[:, [k]] * (np.eye(self.p.shape[1])[k] - self.p)

    def second(self, k: int, d: np.ndarray) -> np.ndarray:
        spread = d - (self.p * d).sum(axis=1, keepdims=True)
        return self.first(k) * spread[:, [k]] - self.p[:, [k]] * self.p * spread


class Cumulative(Link):
    """Score j is the log-odds of being over cut j, so a class's probability is a difference of two."""

    def __init__(self, z: np.ndarray) -> None:
        self._over = probabilities(z.ravel()).reshape(z.shape)
        self._signs = np.diff(np.eye(z.shape[1] + 1), axis=0)  # of each cut, in each class
        self.p = self._over @ self._signs
        self.p[:, 0] += 1

    def first(self, k: int) -> np.ndarray:
        return self._over * (1 - self._over) * self._signs[:, k]

    def second(self, k: int, d: np.ndarray) -> np.ndarray:
        return self.first(k) * (1 - 2 * self._over) * d
