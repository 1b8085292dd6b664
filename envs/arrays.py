"""Names for NumPy arrays by what they hold. Each function's docstring gives the shapes."""

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer]
Floats = NDArray[np.floating]
Numbers = NDArray[np.number]
Bools = NDArray[np.bool_]
Bits = NDArray[np.int8]  # zeros and ones: observations and masks
Records = NDArray[np.void]  # a structured array
