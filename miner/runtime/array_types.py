"""Type aliases for NumPy arrays, by dtype."""

import numpy as np
from numpy.typing import NDArray

U32 = NDArray[np.uint32]
I32 = NDArray[np.int32]
I64 = NDArray[np.int64]
F64 = NDArray[np.float64]
BoolArray = NDArray[np.bool_]
IntegerArray = NDArray[np.integer]
