"""Workbooks, and the formats that carry their own types."""

import openpyxl
import pandas as pd
import pyreadstat
import pytest
import xlwt

import leastwise
from support import by_numpy, estimates, refusal, shop, summary

TABLE = shop()
ROWS = [list(TABLE.columns), *TABLE.to_numpy().tolist()]
CODES = {"North": 3, "South": 1, "West": 2}


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


def test_xlsx_with_a_notes_sheet_titles_an_offset_and_numbers_as_text(tmp_path):
    rows = [[None, str(row[0]) if n % 2 else row[0], *row[1:]] for n, row in enumerate(ROWS)]
    workbook(
        tmp_path / "a.xlsx",
        Notes=[["About sales"]],
        Data=[[], [None, "Takings"], *rows, [], ["Source: tills"]],
    )
    result = leastwise.fit(tmp_path / "a.xlsx", "sales ~ temperature + price + region")
    assert estimates(result.summary) == by_numpy(TABLE)
    assert result.residuals.row.tolist() == list(range(4, 44))


def test_two_fitting_sheets_need_a_choice(tmp_path):
    workbook(tmp_path / "a.xlsx", **{"2023": ROWS[:20], "2024": ROWS})
    assert "read.sheet" in refusal(tmp_path / "a.xlsx")
    assert estimates(summary(tmp_path / "a.xlsx", read={"sheet": 2024})) == by_numpy(TABLE)
    assert 'Did you mean "2024"' in refusal(tmp_path / "a.xlsx", read={"sheet": "2024x"})


def test_cells_merged_down_fill_their_rows(tmp_path):
    book = workbook(tmp_path / "a.xlsx", Data=[ROWS[0], *sorted(ROWS[1:], key=lambda row: row[3])])
    for cells in ("D2:D15", "D16:D28", "D29:D41"):
        book["Data"].merge_cells(cells)
    book.save(tmp_path / "a.xlsx")
    assert estimates(summary(tmp_path / "a.xlsx")) == by_numpy(TABLE)


def test_xls_and_ods(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    for down, row in enumerate(ROWS):
        for across, cell in enumerate(row):
            sheet.write(down, across, cell)
    book.save(tmp_path / "a.xls")
    TABLE.to_excel(tmp_path / "a.ods", index=False, engine="odf")
    assert estimates(summary(tmp_path / "a.xls")) == by_numpy(TABLE)
    assert estimates(summary(tmp_path / "a.ods")) == by_numpy(TABLE)


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "dta"])
def test_stored_dates_count_in_days(tmp_path, suffix):
    table = TABLE.assign(day=pd.date_range("2024-01-01", periods=40, freq="2D"))
    path = tmp_path / f"a.{suffix}"
    {"xlsx": table.to_excel, "parquet": table.to_parquet, "dta": table.to_stata}[suffix](path)
    expected = estimates(summary(TABLE.assign(day=range(0, 80, 2)), "sales ~ day"))["day"]
    assert estimates(summary(path, "sales ~ day"))["day"] == pytest.approx(expected)
    assert summary(path, where='day >= "2024-01-21"')["rows"]["used"] == 30


def test_parquet_keeps_its_category_order_and_counts_rows_from_one(tmp_path):
    table = TABLE.assign(region=pd.Categorical(TABLE.region, ["West", "South", "North", "Unused"]))
    table.assign(grade=pd.Categorical([1, 2] * 20)).to_parquet(tmp_path / "a.parquet", row_group_size=7)
    result = leastwise.fit(tmp_path / "a.parquet", "sales ~ region + grade")
    assert result.coefficients.term.tolist() == [
        "Intercept",
        "region[T.South]",
        "region[T.North]",
        "grade[T.2]",
    ]
    assert result.residuals.row[0] == 1


@pytest.mark.parametrize(("suffix", "save"), [("dta", pyreadstat.write_dta), ("sav", pyreadstat.write_sav)])
def test_value_labels_make_a_category_in_the_order_of_the_codes(tmp_path, suffix, save):
    labels = {"region": {code: name for name, code in CODES.items()}, "age": {99: "Refused"}}
    table = TABLE.assign(region=TABLE.region.map(CODES), age=[99, *range(20, 59)])
    save(table, tmp_path / f"a.{suffix}", variable_value_labels=labels)
    assert estimates(summary(tmp_path / f"a.{suffix}", reference={"region": "North"})) == by_numpy(TABLE)
    result = summary(tmp_path / f"a.{suffix}", "sales ~ region + age")
    assert list(estimates(result)) == ["Intercept", "region[T.West]", "region[T.North]", "age"]
    assert "99 is Refused" in result["notes"][0]


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods", "parquet", "dta", "sav"])
@pytest.mark.parametrize("content", ["", "sales,price\n1,2\n"])
def test_a_file_that_is_not_what_it_says(write, suffix, content):
    assert f"a.{suffix} cannot be read" in refusal(write(content, f"a.{suffix}"))
