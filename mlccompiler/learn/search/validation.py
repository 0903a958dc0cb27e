"""How a choice validated, and what decides between choices that validate alike."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...program import Sensor
from ...support.arrays import Floats, Indices
from ..tree.pruning import Pruned
from .trainer import VARIATIONS, Choice

# What each must gain to be worth having, as (a share of the loss, loss).
_GYRO_MARGIN = (0.03, 0.003)
_EXTERNAL_MARGIN = (0.5, 0.05)
_FILTER_MARGIN = (0.0, 0.001)
_WEAKER_VARIATION_MARGIN = (0.12, 0.002)
_SMALLER_TREE_MARGIN = (0.01, 0.001)
_REFIT_MARGIN = (0.2, 0.01)
# Validation across a few groups is noisy, and the fit to the varied training windows is not. So the loss is
# multiplied by these powers of the training error, which cannot part choices that make no mistakes.
_FIT_POWER_FOR_SIZE = 0.15
_FIT_POWER_FOR_INPUTS = 0.5
_REAL_GAIN = 0.8
_SLIGHT_ERROR = 0.02
_USUAL_ERROR = 0.1


@dataclass(frozen=True)
class Verdict:
    """How a choice validated. `losses`, `nodes` and training `errors` are by price, at the best bias.

    `held_out` has, for each task, the true classes of the validation windows and those given at that price.
    """

    choice: Choice
    bias: float
    price: int
    losses: Floats
    nodes: Floats
    errors: Floats
    held_out: list[tuple[Indices, Indices]]

    @property
    def loss(self) -> float:
        return float(self.losses[self.price])

    def price_for(self, trees: Sequence[Pruned]) -> int:
        """The chosen price, lowered until these trees fit about as well as those that were validated.

        The same price can cut a whole class from a tree that happened to grow in another order.
        """
        errors = np.mean([tree.errors for tree in trees], axis=0)
        enough = _with_margin(max(self.errors[self.price], errors[-1]), _REFIT_MARGIN)
        return self.price + int(np.argmax(errors[self.price :] <= enough))


def _with_margin(value: float, margin: tuple[float, float], times: int = 1) -> float:
    return value * (1 + margin[0] * times) + margin[1] * times


def best_price(losses: Floats, errors: Floats) -> int:
    """That of the smallest tree among those that validate alike."""
    # Where growth hardly validates at all, a better fit is only memory of the logs.
    power = _FIT_POWER_FOR_SIZE * (losses.min() < _REAL_GAIN * losses[0])
    costs = losses * ((errors + _SLIGHT_ERROR) / (errors[-1] + _SLIGHT_ERROR)) ** power
    return int(np.argmax(costs <= _with_margin(costs.min(), _SMALLER_TREE_MARGIN)))


def with_robustness(verdict: Verdict) -> float:
    steps_down = list(VARIATIONS)[::-1].index(verdict.choice.variation)
    return _with_margin(verdict.loss, _WEAKER_VARIATION_MARGIN, steps_down)


def with_inputs(verdict: Verdict) -> float:
    """The loss, plus what the choice costs in current and size."""
    choice = verdict.choice
    cost = verdict.loss * float((verdict.errors[-1] + _SLIGHT_ERROR) / _USUAL_ERROR) ** _FIT_POWER_FOR_INPUTS
    cost = _with_margin(cost, _GYRO_MARGIN, Sensor.GYRO in choice.sensors)
    cost = _with_margin(cost, _EXTERNAL_MARGIN, Sensor.EXTERNAL in choice.sensors)
    return _with_margin(cost, _FILTER_MARGIN, choice.filters)
