"""What part of a descent is in view. The static figures and the explorer share it."""

from collections.abc import Iterable

import numpy as np

from leastwise.arrays import Array
from leastwise.figures.axis import Axis
from leastwise.results.plots import Line, Plane

# A falling curve is shown down to this share of its start, and a rising one up to this multiple.
DEEPEST, HIGHEST = 1e-18, 1e4


def logged(curve: Line) -> Line:
    """Step 0 stands half a step before step 1."""
    steps, values = curve
    bounded = np.clip(values, max(values[0] * DEEPEST, 1e-280), 1e300)
    return np.log10(np.maximum(steps, 0.5)), np.log10(bounded)


def falling_axes(curves: Iterable[Line]) -> tuple[Axis, Axis]:
    """For curves that are already logged."""
    steps, values = zip(*curves, strict=True)
    start = max(each[0] for each in values)
    bounded = np.clip(np.concatenate(values), start + np.log10(DEEPEST), start + np.log10(HIGHEST))
    return Axis.around(1, *steps, kind="log"), Axis.around(bounded, kind="log")


def plane_window(plane: Plane, path: Array) -> tuple[Axis, Axis, list[Array]]:
    """Axes that hold this path, and the loss contours that fill them."""
    centre, contour = plane.centre[:, None], plane.contour
    radii = np.abs(contour).max(axis=1, keepdims=True)
    # A run that diverges would otherwise shrink everything else to a dot.
    reach = 3 * np.max(np.abs(path[:, :1] - centre) / radii) * radii
    ellipse = contour if plane.region is None else plane.region
    held = np.hstack(
        [
            np.clip(path, centre - reach, centre + reach),
            centre + ellipse,
            centre - 0.25 * (path[:, :1] - centre),
        ]
    )
    x, y = Axis.around(held[0]), Axis.around(held[1])
    corners = np.array([[left, top] for left in (x.low, x.high) for top in (y.low, y.high)]).T
    # A contour's points are a linear map of the unit circle's, so two of them a quarter apart give the map.
    largest = np.linalg.norm(
        np.linalg.solve(contour[:, [0, contour.shape[1] // 4]], corners - centre), axis=0
    ).max()
    return x, y, [centre + size * contour for size in largest * np.linspace(0.1, 0.95, 9) ** 2]
