"""Type aliases that the package shares."""

import os
from collections.abc import Hashable

import numpy as np
from numpy.typing import NDArray

type Label = Hashable
type PathLike = str | os.PathLike[str]
type Floats = NDArray[np.float64]
type Integers = NDArray[np.int64]
type Indices = NDArray[np.int32]
type Flags = NDArray[np.bool_]
