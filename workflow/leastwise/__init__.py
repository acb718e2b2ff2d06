"""From a table and a formula to a regression report that people can trust."""

from typing import TYPE_CHECKING, Any

from leastwise.errors import InputError

if TYPE_CHECKING:
    from leastwise.api import Result, fit

__all__ = ["InputError", "Result", "fit"]
__version__ = "0.3.0"


def __getattr__(name: str) -> Any:
    """Import the numerical libraries on first use: a run with nothing to do never needs them."""
    if name not in __all__:
        raise AttributeError(name)
    from leastwise import api

    return getattr(api, name)
