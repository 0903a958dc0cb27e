"""A bit-exact model of the sensor's core. Training uses the same kernels."""

from .decisions import decide, smooth
from .inputs import to_inputs
from .pipeline import Simulation, require_simulable, run, simulate, simulate_all
from .settling import settling_windows
