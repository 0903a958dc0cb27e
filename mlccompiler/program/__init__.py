"""The model of all that is deployed, with its limits, physical units and filter design."""

from ..devices.terms import XYZ, Axis, FeatureKind, Sensor, SensorSettings
from .model import (
    SLOTS_PER_SENSOR,
    Feature,
    Filter,
    FilterInput,
    FilterKind,
    Leaf,
    Node,
    Program,
    Signal,
    Tree,
    Value,
    preorder,
)
