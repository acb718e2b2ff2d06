"""Text files as people save them: the clean table's fit, or a message that names the cause."""

import bz2
import csv
import gzip
import io
import lzma
import random
import zipfile

import pandas as pd
import pyarrow as pa
import pytest

import leastwise
from leastwise.dataset import delimited, streams
from support import by_numpy, estimates, refusal, shop, summary

TABLE = shop()
CLEAN = TABLE.to_csv(index=False)
HEADER, *LINES = CLEAN.splitlines()


@pytest.fixture(params=["by records", "by pyarrow"], autouse=True)
def either_reader(request, monkeypatch):
    """Small files are split in Python. Tiny pieces send the same files down the path of large ones."""
    if request.param == "by pyarrow":
        monkeypatch.setattr(delimited, "PREVIEW_ROWS", 4)
        monkeypatch.setattr(streams, "PIECE_CHARACTERS", 400)


def text(*lines):
    return "\n".join(lines) + "\n"


def with_cell(row, name, cell):
    """`row` as a spreadsheet numbers it."""
    table = TABLE.astype(object)
    table.loc[row - 2, name] = cell
    return table.to_csv(index=False)


SAME = {
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "blank rows": text(HEADER, "", *LINES[:20], "", "  ", ",,,", *LINES[20:], "", ",,,"),
    "titles": text("Sales by region", "Exported,2024-01-05", "", HEADER, *LINES),
    "a title that is a column's name": text("sales", HEADER, *LINES),
    "group names above the header": text("Takings,Weather,,Place", HEADER, *LINES),
    "a footer": text(HEADER, *LINES, "", "Source: the tills,,,", "* provisional"),
    "a code fence": text("```csv", HEADER, *LINES, "```"),
    "Excel's separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "trailing separators": text(HEADER, *(line + "," for line in LINES)),
    "padding": CLEAN.replace(",", " , "),
    "spaces before quotes": TABLE.assign(note="a, b")
    .to_csv(index=False, quoting=csv.QUOTE_ALL)
    .replace('","', '", "'),
    "aligned with spaces": TABLE.to_string(index=False),
    "an index column": TABLE.to_csv(),
    "line breaks in a cell": TABLE.assign(note='one,\n"two"').to_csv(index=False),
    "an inch sign": text(HEADER + ",pipe", *(line + ',12" wide' for line in LINES)),
    "rubbish in an unused column": TABLE.assign(other=["?", None, 3, "1,5"] * 10).to_csv(index=False),
    "two exports pasted": text(HEADER, *LINES[:25], HEADER, *LINES[25:]),
    "dollars": TABLE.assign(sales=TABLE.sales.map(" ${:,.2f} ".format)).to_csv(index=False),
    "euros": TABLE.assign(
        sales=TABLE.sales.map(lambda v: f"{v:_.2f} €".replace(".", ",").replace("_", "."))
    ).to_csv(index=False, sep=";", decimal=","),
    "brackets": TABLE.assign(temperature=TABLE.temperature.map(lambda v: f"({-v})" if v < 0 else v)).to_csv(
        index=False
    ),
    "the minus sign": CLEAN.replace("-", "−"),
    "full-width digits": CLEAN.replace("7", "７"),
    "percent": TABLE.assign(price=TABLE.price.map("{}%".format)).to_csv(index=False),
    "exponents": TABLE.to_csv(index=False, float_format="%.6E"),
    "one level spelt three ways": CLEAN.replace("North", "north ", 2)
    .replace("South", "Ｓｏｕｔｈ", 1)
    .replace("West", "West.", 1),
}


@pytest.mark.parametrize("form", SAME)
def test_an_everyday_form_gives_the_clean_fit(write, form):
    result = summary(write(SAME[form]))
    assert estimates(result) == by_numpy(TABLE)
    assert result["rows"] == {"read": 40, "used": 40, "dropped": 0}


REFUSED = {
    "a stray letter": (with_cell(23, "price", "12a"), ['"price"', "row 23", '"12a"']),
    "a question mark": (with_cell(30, "price", "?"), ["row 30", "read.missing"]),
    "infinity": (with_cell(30, "price", "inf"), ["row 30", "inf"]),
    "mostly marks": (TABLE.assign(price=[*TABLE.price[:10], *["***"] * 30]).to_csv(index=False), ["***"]),
    "a row of units": (text(HEADER, "$,°C,$,", *LINES), ["read.first_data_row"]),
    "units in the cells": (TABLE.assign(price=TABLE.price.map("{} kg".format)).to_csv(index=False), ["unit"]),
    "two currencies": (with_cell(9, "price", "€3").replace("4.", "$4."), ["mixes units"]),
    "two decimal marks": (with_cell(30, "price", "2,5"), ["decimal"]),
    "a cell too many": (text(HEADER, *LINES[:15], "1,5,2,3,West", *LINES[15:]), ["Row 17", "5 cells"]),
    "a shift into an empty column": (
        text(HEADER + ",note", *(f"{line}," for line in LINES), "1,5,2,3,West,"),
        ["Row 42"],
    ),
    "an open quote": (
        text(HEADER + ",note", *(line + (',"a' if n == 30 else ",b") for n, line in enumerate(LINES, 2))),
        ["Row 30", "quote"],
    ),
    "a repeated header": (
        TABLE.assign(x=1).to_csv(index=False).replace(",x", ",price"),
        ['"price"', "read.header_row"],
    ),
    "no bytes": ("", ["data.csv is empty"]),
    "only a header": (HEADER, ["no rows"]),
    "codes that differ in case": (
        TABLE.assign(region=["AA", "Aa", "aa", "aa"] * 10).to_csv(index=False),
        ["read.level_case"],
    ),
}


@pytest.mark.parametrize("form", REFUSED)
def test_a_doubtful_form_is_refused_with_its_cause(write, form):
    content, words = REFUSED[form]
    message = refusal(write(content))
    assert [word for word in words if word not in message] == [], message


@pytest.mark.parametrize("seed", range(25))
def test_a_random_dialect_gives_the_clean_fit(write, seed):
    choose = random.Random(seed).choice
    separator, mark = choose(",;\t|"), choose(".,")
    group = choose(["", " ", "\u00a0", "'", "," if mark == "." else "."])
    form = choose(["{}", "${}", "{} €", " {} "])
    table = shop(seed=seed)
    spelt = table.astype(object)
    for name in ("sales", "temperature", "price"):
        spelt[name] = [
            form.format(f"{value:_.2f}".replace(".", mark).replace("_", group)) for value in table[name]
        ]
    out = io.StringIO()
    writer = csv.writer(
        out, delimiter=separator, lineterminator=choose(["\n", "\r\n"]), quoting=choose([0, 1])
    )
    order, extra = choose([1, -1]), choose([[], [""], ['a; b, "c"']])
    writer.writerows(choose([[], [["Report"], []], [["Made", "today", "", ""]]]))
    writer.writerows([[*table.columns[::order], *("note" * bool(each) for each in extra)]])
    writer.writerows([*row[::order], *extra] for row in spelt.to_numpy().tolist())
    encoding = choose(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
    result = summary(
        write(out.getvalue(), encoding=encoding), read={"encoding": encoding.removesuffix("-sig")}
    )
    assert estimates(result) == by_numpy(table)


def test_rows_are_numbered_as_a_spreadsheet_shows_them(write):
    lines = [line + (',"two\nlines"' if n == 3 else ",x") for n, line in enumerate(LINES)]
    result = leastwise.fit(
        write(text("Title", "", HEADER + ",note", *lines[:30], "", *lines[30:])), "sales ~ price"
    )
    assert result.residuals.row.tolist() == [*range(4, 34), *range(35, 45)]


def test_missing_spellings_and_codes(write):
    table = TABLE.astype(object)
    for row, cell in enumerate(["", "NA", "n/a", "NaN", "null", ".", "#DIV/0!", "?", "-200,0", "-200"], 20):
        table.loc[row, "price"] = cell
    path = write(table.to_csv(index=False, sep=";").replace(".", ",").replace(";,;", ";.;"))
    for missing in (["?", "-200"], {"Price": ["?", -200]}):
        result = summary(path, read={"missing": missing})
        assert estimates(result) == by_numpy(TABLE.drop(range(20, 30)))
        assert "10 rows were left out: price is empty in 10." in result["notes"]


def test_a_row_with_only_unused_cells_is_read_and_dropped(write):
    table = TABLE.assign(code=range(40))
    table.loc[25, TABLE.columns] = None
    assert summary(write(table.to_csv(index=False)))["rows"] == {"read": 40, "used": 39, "dropped": 1}


@pytest.mark.parametrize(("separator", "sign"), [("\t", ","), (";", ","), (";", ".")])
def test_three_digits_alone_are_ambiguous_until_the_mark_is_declared(write, separator, sign):
    path = write(text(f"y{separator}x", *(f"{x}{sign}200{separator}{x}" for x in range(1, 9))))
    assert "read.decimal" in refusal(path, "y ~ x")
    assert estimates(summary(path, "y ~ x", read={"decimal": sign}))["x"] == pytest.approx(1)
    assert estimates(summary(path, "y ~ x", read={"decimal": ".,".replace(sign, "")}))["x"] == pytest.approx(
        1000
    )


def test_another_column_settles_the_mark(write):
    path = write(text("y;x", *(f"{x}.200;{x},5" for x in range(1, 9))))
    assert estimates(summary(path, "y ~ x"))["x"] == pytest.approx(1000)


@pytest.mark.parametrize("encoding", ["cp932", "utf-16", "utf-16-le"])
def test_an_encoding_is_declared_and_never_guessed(write, encoding):
    path = write(CLEAN.replace("West", "関西"), encoding=encoding)
    assert "read.encoding" in refusal(path)
    assert "region[T.関西]" in estimates(summary(path, read={"encoding": encoding}))


def zipped(content):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("shop.csv", content)
    return out.getvalue()


PACKERS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zip": zipped}


@pytest.mark.parametrize("suffix", [*PACKERS, "zst"])
def test_packed_files_whole_and_cut_short(tmp_path, suffix):
    packed = PACKERS.get(suffix, lambda content: pa.compress(content, "zstd", asbytes=True))(CLEAN.encode())
    path = tmp_path / f"shop.csv.{suffix.upper()}"
    path.write_bytes(packed)
    assert estimates(summary(path)) == by_numpy(TABLE)
    path.write_bytes(packed[:-30])
    assert "damaged" in refusal(path)


@pytest.mark.parametrize(
    ("levels", "kept"),
    [
        (["ZA", "NA", "ZM", "ZM"], True),
        (["EMEA", "NA", "APAC", "NA"], True),
        (["male", "NA", "female", "None"], False),
        (["M", "NA", "F", "F"], False),
    ],
)
def test_na_is_a_level_only_among_short_codes(write, levels, kept):
    result = summary(write(TABLE.assign(region=levels * 10).to_csv(index=False)))
    assert result["rows"]["used"] == (40 if kept else 30)
    assert any(note.startswith("In region, NA is read as") for note in result["notes"])


def test_level_case_settles_short_codes(write):
    path = write(TABLE.assign(region=["AA", "Aa", "aa", "BB"] * 10).to_csv(index=False))
    assert [len(summary(path, read={"level_case": rule})["terms"]) for rule in ("keep", "ignore")] == [6, 4]


def test_long_identifiers_stay_apart_as_clusters(write):
    table = TABLE.assign(person=[10**18 + row // 2 for row in range(40)])
    assert summary(write(table.to_csv(index=False)), cluster="person")["clusters"] == 20


@pytest.mark.parametrize("label", ["Total", "Grand total", "All branches", "合計", "Kaikki", ""])
def test_a_row_of_totals_is_left_out_with_a_note(write, label):
    table = TABLE.assign(branch=[f"Branch {n}" for n in range(40)])
    total = {"branch": label, "region": "West"} | table.sum(numeric_only=True).round(2).to_dict()
    path = write(pd.concat([table, pd.DataFrame([total])]).to_csv(index=False))
    result = summary(path)
    assert estimates(result) == by_numpy(TABLE)
    assert "total of other rows: row 42" in result["notes"][0]
    assert summary(path, read={"totals": "keep"})["rows"]["used"] == 41


def test_subtotals_and_an_average_are_left_out(write):
    parts = []
    for region, rows in TABLE.groupby("region"):
        parts += [
            rows.assign(line="shop"),
            pd.DataFrame([{"line": f"{region} total", "region": region, **rows.sum(numeric_only=True)}]),
        ]
    parts.append(pd.DataFrame([{"line": "Average", "region": "West", **TABLE.mean(numeric_only=True)}]))
    assert estimates(summary(write(pd.concat(parts).to_csv(index=False)))) == by_numpy(TABLE)


def test_a_firm_named_total_and_a_doubling_dose_are_data(write):
    firms = ["Shell", "Total", "Total Wine", *(f"Firm {n}" for n in range(37))]
    assert summary(write(TABLE.assign(firm=firms).to_csv(index=False)))["rows"]["used"] == 40
    films = TABLE.assign(film=["A", "B", "Total Recall", "Mean Girls", *(f"Film {n}" for n in range(36))])
    films = films.assign(year=2000 + films.index % 7, sequel=[0, 1, 1, 0] * 10)
    assert summary(write(films.to_csv(index=False)), "sales ~ year + sequel")["rows"]["used"] == 40
    doses = text("y,x", *(f"{3 * 2**n + n % 2},{2**n}" for n in range(16)))
    assert summary(write(doses), "y ~ x")["rows"]["used"] == 16


DAYS = pd.date_range("2023-09-04", periods=40, freq="7D")


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d",
        "%d/%m/%Y",
        "%m/%d/%y",
        "%d.%m.%Y",
        "%d %b %Y",
        "%B %d, %Y",
        "%Y/%m/%d %H:%M",
        "%Y年%m月%d日",
        "%Y-%m-%dT%H:%M:%S+02:00",
    ],
)
def test_dates_in_any_form_order_the_rows(write, form):
    expected = summary(TABLE.assign(week=range(40)), time="week")["tests"]["durbin_watson"]
    shuffled = TABLE.assign(week=DAYS.strftime(form)).sample(frac=1, random_state=1)
    assert summary(write(shuffled.to_csv(index=False)), time="week")["tests"][
        "durbin_watson"
    ] == pytest.approx(expected)


def test_day_or_month_first_is_asked_only_when_it_matters(write):
    months = pd.date_range("2020-01-01", periods=40, freq="MS")
    path = write(TABLE.assign(month=months.strftime("%d/%m/%Y")).to_csv(index=False))
    assert summary(path, time="month")["std_errors"] == "ewc"
    assert "read.date_order" in refusal(path, "sales ~ month")
    expected = summary(TABLE.assign(month=(months - months[0]).days), "sales ~ month")
    result = summary(path, "sales ~ month", read={"date_order": "day-first"})
    assert estimates(result)["month"] == pytest.approx(estimates(expected)["month"])


def test_a_declared_header_means_the_first_of_repeated_names(write):
    path = write(text("Station", HEADER + ",price", ",,,,flag", *(line + ",8" for line in LINES)))
    assert estimates(summary(path, read={"header_row": 2, "first_data_row": 4})) == by_numpy(TABLE)


def test_dates_that_could_be_misordered_are_never_guessed(write):
    expected = summary(TABLE.assign(week=range(40)), time="week")["tests"]["durbin_watson"]
    path = write(TABLE.assign(week=DAYS.strftime("%y/%m/%d")).to_csv(index=False))
    assert "year-first" in refusal(path, time="week")
    assert summary(path, time="week", read={"date_order": "year-first"})["tests"]["durbin_watson"] == expected
    assert "no order in time" in refusal(TABLE.assign(week=DAYS.strftime("%b %d")), time="week")
    stored = TABLE.assign(week=pd.Categorical(DAYS.strftime("%d/%m/%Y")))
    assert summary(stored, time="week")["tests"]["durbin_watson"] == expected
