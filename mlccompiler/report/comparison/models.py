"""The reference models, with the bytes that each needs once fitted."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ...support.arrays import Indices
from ...support.kernels import THREADS
from .rich_features import Block

_FLOAT = 4
_NODE = 8  # a feature's number, a threshold and a link
_NEIGHBOURS = 5


@dataclass(frozen=True)
class Model:
    name: str
    predict: Callable[[Block], Any]
    size: int


def fit_models(features: Block, truth: Indices, seed: int) -> list[Model]:
    classes, (rows, width) = len(np.unique(truth)), features.shape
    forest = RandomForestClassifier(
        50, max_depth=20, class_weight="balanced", random_state=seed % 2**32, n_jobs=THREADS
    ).fit(features, truth)
    forest.set_params(n_jobs=1)  # threads would add up the votes in any order
    neighbours = make_pipeline(StandardScaler(), KNeighborsClassifier(min(_NEIGHBOURS, rows)))
    bayes = make_pipeline(
        StandardScaler(), GaussianNB(priors=np.full(classes, 1 / classes), var_smoothing=1e-4)
    )
    return [
        Model("50 bagged trees", forest.predict, sum(tree.tree_.node_count for tree in forest) * _NODE),
        Model(
            f"{_NEIGHBOURS} nearest neighbours",
            neighbours.fit(features, truth).predict,
            (rows + 2) * width * _FLOAT + rows,
        ),
        Model("Gaussian naive Bayes", bayes.fit(features, truth).predict, 2 * classes * width * _FLOAT),
    ]
