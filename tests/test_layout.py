"""Rows that are not data, and rows that only look as if they were not."""

import numpy as np
import pandas as pd
import pytest

from support import by_numpy, estimates, refusal, shop, summary

TABLE = shop()
NAMED = TABLE.assign(name=[f"Shop {n}" for n in range(40)])
HEADER, *LINES = TABLE.to_csv(index=False).splitlines()
NUMBERS = TABLE[["sales", "temperature", "price"]]
STATISTICS = {"Mean": "mean", "SD": "std", "Max": "max", "Min.": "min", "Median": "median", "N": "count"}


def saved(write, *parts):
    frames = [part if isinstance(part, pd.DataFrame) else pd.DataFrame([part]) for part in parts]
    return write(pd.concat(frames).fillna({"region": "West"}).to_csv(index=False))


@pytest.mark.parametrize(
    "labels", [["SD"], ["Max"], ["Mean", "SD"], ["N", "Min.", "Median", "Max"]], ids=" ".join
)
@pytest.mark.parametrize("on_top", [False, True])
def test_rows_of_statistics_are_left_out(write, labels, on_top):
    rows = [{"name": label, **NUMBERS.agg(STATISTICS[label]).round(2)} for label in labels]
    result = summary(saved(write, *([NAMED.head(0), *rows, NAMED] if on_top else [NAMED, *rows])))
    assert estimates(result) == by_numpy(TABLE)


def test_statistics_under_each_group_are_left_out(write):
    parts = []
    for _, rows in NAMED.groupby("region"):
        own = rows[NUMBERS.columns]
        parts += [rows, {"name": "Mean", **own.mean().round(2)}, {"name": "SD", **own.std().round(2)}]
    assert estimates(summary(saved(write, *parts))) == by_numpy(TABLE)


@pytest.mark.parametrize("last", [["Max"], ["SD", "SD"], ["Total Recall"], ["All Saints"]], ids=" ".join)
def test_a_last_row_with_such_a_name_is_data(last):
    assert summary(TABLE.assign(name=[*NAMED.name[len(last) :], *last]))["rows"]["used"] == 40


@pytest.mark.parametrize("last", [["Total"], ["Mean", "SD"], ["Total for all shops"]], ids=" ".join)
def test_a_summary_that_does_not_add_up_is_asked_about(last):
    table = TABLE.assign(name=[*NAMED.name[len(last) :], *last])
    assert "read.totals" in refusal(table)
    used = [summary(table, read={"totals": rule})["rows"]["used"] for rule in ("keep", "drop")]
    assert used == [40, 40 - len(last)]


def test_a_name_like_a_total_that_adds_up_by_chance_is_data_and_part_of_the_total(write):
    table = NAMED.copy()
    table.loc[2, ["name", "temperature"]] = "All Saints", table.temperature[:2].sum()
    assert summary(table)["rows"]["used"] == 40
    path = saved(write, table, {"name": "Total", **table[NUMBERS.columns].sum()})
    assert estimates(summary(path)) == by_numpy(table)


@pytest.mark.parametrize("label", ["Subtotal", "{} total", "Total"])
def test_a_subtotal_of_one_row_is_left_out_with_the_others(write, label):
    parts = []
    for group, rows in NAMED.groupby(np.repeat(["A", "B", "C"], [20, 1, 19])):
        parts += [rows, {"name": label.format(group), **rows[NUMBERS.columns].sum()}]
    assert estimates(summary(saved(write, *parts))) == by_numpy(TABLE)


def test_a_legend_under_the_table_is_not_read(write):
    legend = ["", "Special value", ":,not available", "", "Flags:", "b,break in series,,,see the notes"]
    result = summary(write("\n".join([HEADER, *LINES[:30], "", *LINES[30:], *legend])))
    assert estimates(result) == by_numpy(TABLE)
    assert result["rows"]["read"] == 40


@pytest.mark.parametrize("rows", [(10, 11), (10, 25)])
@pytest.mark.parametrize("form", ["{line},{note}", "{note},{line}"])
def test_ditto_marks_never_swallow_rows(write, rows, form):
    lines = [form.format(line=line, note='"' if n in rows else "ok") for n, line in enumerate(LINES, 2)]
    message = refusal(write("\n".join([form.format(line=HEADER, note="note"), *lines])))
    assert ("Row 10" in message, "quote" in message) == (True, True)


def test_ditto_marks_never_shift_the_cells_of_a_row(write):
    lines = [('",",' if n == 5 else "a,b,") + line for n, line in enumerate(LINES, 2)]
    assert "Row 5" in refusal(write("\n".join(["p,q," + HEADER, *lines])))
