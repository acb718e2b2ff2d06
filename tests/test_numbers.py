import random

import numpy as np
import pyarrow as pa
import pytest

from leastwise.dataset.numbers import Shapes, number
from leastwise.wording import numbers


@pytest.mark.parametrize(
    ("text", "mark", "value"),
    [
        ("$1,200.50", ".", 1200.5), ("($4,533.75)", ".", -4533.75), ("$(5)", ".", -5), (" $-   ", ".", 0),
        ("5-", ".", -5), ("−5,6", ",", -5.6), ("1.234,5 €", ",", 1234.5), ("1\u202f234,5", ",", 1234.5),
        ("1'234.5", ".", 1234.5), ("12,34,567", ".", 1234567), ("１５．８", ".", 15.8), ("▲120", ".", -120),
        ("12.5%", ".", 12.5), ("1,5E-3", ",", 0.0015), ("Rs. 40", ".", 40), (".5", ".", 0.5), ("5.", ".", 5),
    ],
)  # fmt: skip
def test_a_number_as_people_write_it(text, mark, value):
    assert number(text, mark) == value
    assert Shapes(pa.array(["0", text]).slice(1)).values(mark).tolist() == [value]


@pytest.mark.parametrize(
    "text", ["12a", "1,2,3", "1.2.3", "--5", "(5", "-", "1 2", "10²", "0x1F", "1_000", "<5", "3-4"]
)
def test_what_is_not_a_number(text):
    assert number(text, ".") is None


@pytest.mark.parametrize("mark", ".,")
def test_whole_columns_agree_with_single_cells_on_random_text(mark):
    chance = random.Random(0)
    cells = [
        "".join(chance.choices("0011223456789..,,-+() $€%eE７−'x", k=chance.randrange(8)))
        for _ in range(20_000)
    ]
    values = Shapes(pa.array(cells)).values(mark)
    read = np.flatnonzero(~np.isnan(values))
    assert len(read) > 3000
    assert values[read].tolist() == [number(cells[place], mark) for place in read]


@pytest.mark.parametrize(
    ("value", "error", "shown"),
    [
        (1.25, 0.0289, "1.250"),
        (-2.6667, 0.62, "−2.67"),
        (123456.7, 2345, "123,500"),
        (3.21e-9, 4e-11, "3.210×10⁻⁹"),
        (-0.001, 5, "0.0"),
        (None, 1, "–"),
    ],
)
def test_a_figure_shows_the_digits_that_its_error_supports(value, error, shown):
    assert numbers.within(value, error) == shown
