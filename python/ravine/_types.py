"""Names for types that several modules share."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Array: TypeAlias = NDArray[Any]
# An array, a list, a data frame or a sparse matrix, whose libraries need not be installed.
Data: TypeAlias = Any
