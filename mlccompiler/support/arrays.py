"""Names for the array types that the package passes around."""

import numpy as np
from numpy.typing import NDArray

# Values of the sensor's 16-bit format, carried in float32.
Float16s = NDArray[np.float32]
# The same values stored as they are: a row per window and a column per feature.
FeatureMatrix = NDArray[np.float16]
Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Codes = NDArray[np.uint8]
Mask = NDArray[np.bool_]
