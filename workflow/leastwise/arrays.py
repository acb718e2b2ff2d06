"""Short names for the types that the numerical code passes around."""

from typing import Any

from numpy.typing import NDArray

type Array = NDArray[Any]
type Rows = slice | Array
