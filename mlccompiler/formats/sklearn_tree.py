"""Fitted scikit-learn trees."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..devices import get_device
from ..program import Program, Tree
from ..program.units import float16_below
from ..support import float16
from ..support.errors import MlcError
from .tree_building import Item, NodeTest, build_tree

_NO_CHILD = -1


def _float16_at_most(threshold: float) -> float:
    """Round down, which keeps every float16 on its side of `threshold`. Rounding to nearest would not."""
    nearest = float16.nearest(threshold)
    return nearest if nearest <= threshold else float16_below(nearest)


def _columns(estimator: Any, program: Program, columns: Sequence[int | str] | None) -> list[int]:
    names = [value.name for value in program.values]
    if columns is None:
        columns = list(getattr(estimator, "feature_names_in_", range(len(names))))
    if len(columns) != estimator.n_features_in_:
        raise MlcError(
            f"the tree was fitted on {estimator.n_features_in_} columns, not on {len(columns)}",
            "Say in `columns` which feature each column is.",
        )
    for column in columns:
        if not (names.count(column) == 1 if isinstance(column, str) else 0 <= column < len(names)):
            raise MlcError(
                f"the column {column!r} is no feature of the program", f"It has {', '.join(names)}."
            )
    return [names.index(column) if isinstance(column, str) else int(column) for column in columns]


def tree_from_sklearn(
    estimator: Any,
    program: Program,
    *,
    codes: Mapping[Any, int] | None = None,
    columns: Sequence[int | str] | None = None,
) -> Tree:
    """Convert a fitted `DecisionTreeClassifier` to a tree that decides alike for every float16 input.

    Args:
        estimator: Fitted on features as `simulate` gives them, unscaled.
        program: Has those features.
        codes: The result code of each class. By default they are chosen as a build chooses them.
        columns: The feature in each column, by name or by index in `program.values`. By default the
            estimator's column names, or all features in order.
    """
    if not (hasattr(estimator, "tree_") and hasattr(estimator, "classes_") and estimator.n_outputs_ == 1):
        raise MlcError(
            f"this {type(estimator).__name__} is not a fitted classification tree with one output",
            "Fit a DecisionTreeClassifier on the features as they are.",
        )
    places, fitted = _columns(estimator, program, columns), estimator.tree_
    names = [str(name) for name in estimator.classes_]
    left, right = fitted.children_left.tolist(), fitted.children_right.tolist()
    # The class of each subtree that has only one, so that it takes no node. Children follow their parents.
    only: list[int | None] = fitted.value[:, 0].argmax(axis=1).tolist()
    for node in reversed(range(fitted.node_count)):
        if left[node] != _NO_CHILD:
            only[node] = only[left[node]] if only[left[node]] == only[right[node]] else None

    items: list[Item] = []
    pending = [0]
    while pending:
        node = pending.pop()
        if (winner := only[node]) is None:
            items.append(
                NodeTest(places[fitted.feature[node]], _float16_at_most(float(fitted.threshold[node])))
            )
            pending += [right[node], left[node]]
        else:
            items.append(names[winner])
    device = get_device(program.device)
    codes = codes or device.assign_codes(set(names), {})
    return build_tree(items, ((int(code), str(name)) for name, code in codes.items()), device)
