"""What the sensor's limits cost: our tree against models that need a processor."""

from .comparing import Comparison, Contender, compare
