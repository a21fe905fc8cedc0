"""Type aliases that the package shares."""

import os
from collections.abc import Hashable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Label: TypeAlias = Hashable
PathLike: TypeAlias = str | os.PathLike[str]
Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]
Indices: TypeAlias = NDArray[np.int32]
Flags: TypeAlias = NDArray[np.bool_]
