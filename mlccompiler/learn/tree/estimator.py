"""The tree grower as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ...support import float16
from ...support.arrays import FeatureMatrix, Floats
from .budget import Budget, FeatureCosts
from .growing import Problem, grow
from .histograms import bin_values
from .pruning import descend, prune


def _float16(X: Floats) -> FeatureMatrix:
    if X.dtype != np.float16 and max(X.max(), -X.min()) > float16.MAX:
        raise ValueError(f"X has values beyond ±{float16.MAX:g}, which the sensor's numbers cannot hold")
    return X.astype(np.float16, copy=False)


class BudgetTreeClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """An entropy tree, grown best split first, on values rounded to the sensor's 16-bit format.

    Args:
        max_nodes: The most tests that the tree may have.
        feature_limit: The most distinct columns that it may read. None is no limit.
        feature_cost: The gain, in nats per row, that a split must bring to read a new column.
        ccp_alpha: What a node must save to survive pruning, as a share of the weighted rows misclassified.
        class_weight: "balanced", a dict or None, as in scikit-learn.

    Attributes:
        nodes_: The tree as `Node`s. Each tests a column of X, and each leaf gives an index of `classes_`.
    """

    def __init__(
        self,
        max_nodes: int = 128,
        feature_limit: int | None = 31,
        feature_cost: float = 0.0,
        ccp_alpha: float = 1e-4,
        class_weight: str | dict[Any, float] | None = "balanced",
    ) -> None:
        self.max_nodes = max_nodes
        self.feature_limit = feature_limit
        self.feature_cost = feature_cost
        self.ccp_alpha = ccp_alpha
        self.class_weight = class_weight

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Grow and prune the tree. `X` has a row per window and a column per candidate feature."""
        values, names = validate_data(self, X, y, dtype=[np.float64, np.float32, np.float16])
        check_classification_targets(names)
        columns = values.shape[1]
        features = columns if self.feature_limit is None else self.feature_limit
        if min(self.max_nodes, features) < 1:
            raise ValueError("max_nodes and feature_limit must be at least 1")
        self.classes_, labels = np.unique(names, return_inverse=True)
        weights = compute_class_weight(self.class_weight, classes=self.classes_, y=names)
        weights /= weights[labels].sum()
        budget = Budget(
            FeatureCosts.uniform(columns), self.max_nodes, features, gain_per_byte=self.feature_cost
        )
        problem = Problem(np.arange(len(labels)), labels, weights)
        (tree,) = grow(bin_values(_float16(values)), [problem], budget, np.ones(columns, bool))
        costs = weights[:, None] * (1 - np.eye(len(weights)))
        self.nodes_ = prune(tree, costs, np.array([self.ccp_alpha]), keep_root=False).nodes(0)
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        check_is_fitted(self)
        values = validate_data(self, X, reset=False, dtype=[np.float64, np.float32, np.float16])
        return np.asarray(self.classes_[descend(self.nodes_, _float16(values), np.arange(len(values)))])
