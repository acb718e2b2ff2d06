"""The loss as the neuron sees it, on standardised or on raw columns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import eigsh

from leastwise.arrays import Array, Rows
from leastwise.estimate.system import System

# From here, Lanczos finds one eigenvalue sooner than LAPACK finds them all.
MANY_COLUMNS = 300


@dataclass(frozen=True)
class Surface:
    """The loss L/n is ½|rows·ω - responses|², on compressed rows: a step costs the same at any n."""

    system: System
    standardised: bool

    def standard_rows(self) -> tuple[Array, Array]:
        rows, responses = self.system.compressed
        return rows / np.sqrt(len(self.system)), responses / np.sqrt(len(self.system))

    @property
    def is_quadratic(self) -> bool:
        """Whether the curvature is the same everywhere, so that it tells how a whole run goes."""
        return True

    @property
    def most_steps(self) -> float:
        return np.inf

    @property
    def stride(self) -> float:
        """The change in a weight that moves the predictions by about their spread."""
        return self.system.response_scale / self.unit / float(np.sqrt(self.steepest))

    def batch_change(self, rows: Array, batch: Array, moved: Array, offset: Array) -> Array:
        """How far the gradient on these rows is from that at the anchor, which is `offset` from the start."""
        return np.asarray((batch @ moved) @ batch / len(batch))

    @cached_property
    def compressed(self) -> tuple[Array, Array]:
        system = self.system
        rows, responses = self.standard_rows()
        if not self.standardised:
            ones = rows @ (system.scale * system.constant)
            responses = system.response_scale * responses + system.response_shift * ones
            rows = rows * system.scale + np.outer(ones, system.shift)
        return np.ascontiguousarray(rows), responses

    @cached_property
    def spectrum(self) -> tuple[Array, Array]:
        """The Hessian's eigenvalues from the flattest up, and its eigenvectors as columns.

        They come from the triangle's inverse, which keeps the small ones accurate in any units.
        """
        triangle = self.compressed[0][:-1]
        inverse = linalg.solve_triangular(triangle, np.eye(len(triangle)))
        flatness, directions = np.linalg.eigh(inverse @ inverse.T)
        curvatures = 1 / np.maximum(flatness[::-1], 1 / self.steepest)
        curvatures[-1] = self.steepest
        return curvatures, directions[:, ::-1]

    @cached_property
    def steepest(self) -> float:
        rows = self.compressed[0]
        if rows.shape[1] < MANY_COLUMNS:
            return float(np.linalg.eigvalsh(rows.T @ rows)[-1])
        return float(
            eigsh(rows.T @ rows, 1, v0=np.cos(np.arange(rows.shape[1])), return_eigenvectors=False)[0]
        )

    @property
    def flattest(self) -> float:
        return float(self.spectrum[0][0])

    @property
    def condition(self) -> float:
        return self.steepest / self.flattest

    @property
    def unit(self) -> float:
        """The size of one unit of the responses here, in the data's."""
        return self.system.response_scale if self.standardised else 1.0

    def in_data_units(self, weights: Array) -> Array:
        return self.system.in_data_units(weights) if self.standardised else weights

    def from_data_units(self, coefficients: Array) -> Array:
        return self.system.in_scaled_units(coefficients) if self.standardised else coefficients

    def data_rows(self, rows: Rows) -> Array:
        """Real rows, for a mini-batch."""
        design = self.system.design
        if self.standardised:
            return self.system.block(rows)
        return design.weighted(design.block(rows)[:, self.system.kept], rows)

    @cached_property
    def longest_row(self) -> float:
        """The largest squared length of a row, which is the steepest that one row can make the loss."""

        if self.standardised and (rows := self.system.sparse):
            return float(rows.quadratic(np.eye(len(self.system.kept))).max())

        def longest(rows: slice) -> float:
            block = self.data_rows(rows)
            return float(np.einsum("ij,ij->i", block, block).max())

        return max(self.system.design.sweep(longest, "Measuring the rows"))

    def slope(self, weights: Array) -> tuple[float, Array]:
        """The loss L/n and its gradient."""
        rows, responses = self.compressed
        # On small arrays, dot takes half the time of @.
        errors = rows.dot(weights) - responses
        return float(errors.dot(errors)) / 2, errors.dot(rows)
