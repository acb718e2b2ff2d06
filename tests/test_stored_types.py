"""A cell means what its author saw, whatever type the file stores it in."""

import datetime
import decimal
import struct
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import xlwt
from odf import opendocument
from odf import table as ods

import leastwise
from support import by_numpy, estimates, refusal, shop, summary

TABLE = shop()
DOSES = np.resize([0.1, 0.3, 0.7, 1.1], 40)
SHARES = np.resize([0.025, 0.125, 0.07, 1.5], 40)


def slope_on(values):
    return pytest.approx(np.polyfit(values, TABLE.sales, 1)[0], rel=1e-12)


@pytest.fixture(params=["parquet", "dta", "frame", "decimal"])
def narrow(request, tmp_path):
    def saved(**columns):
        if request.param == "decimal":
            exact = {name: [decimal.Decimal(f"{each:.2f}") for each in own] for name, own in columns.items()}
            return TABLE.assign(**exact)
        table = TABLE.assign(**{name: own.astype("float32") for name, own in columns.items()})
        path = tmp_path / f"a.{request.param}"
        if request.param != "frame":
            table.to_parquet(path) if request.param == "parquet" else table.to_stata(path)
        return table if request.param == "frame" else path

    return saved


def test_narrow_numbers_match_what_was_typed(narrow):
    data = narrow(dose=DOSES)
    assert summary(data, where="dose <= 0.3")["rows"]["used"] == 20
    assert summary(data, where="dose == 0.7")["rows"]["used"] == 10
    assert summary(data, "sales ~ dose", read={"missing": ["1.1"]})["rows"]["used"] == 30
    levels = list(estimates(summary(data, "sales ~ dose", reference={"dose": "0.3"})))
    assert levels == ["Intercept", "dose[T.0.1]", "dose[T.0.7]", "dose[T.1.1]"]
    assert estimates(summary(data, "sales ~ dose"))["dose"] == slope_on(DOSES)


def test_a_sum_that_was_stored_narrow_is_aliased_and_powers_are_not(narrow):
    a, b = np.random.default_rng(0).uniform(1, 9, (2, 40)).round(2).astype("float32")
    data = narrow(a=a, b=b, both=a + b, year=2000 + a.astype(float) * np.pi)
    assert summary(data, "sales ~ a + b + both")["aliased"] == ["both"]
    assert summary(data, "sales ~ year + I(year**2) + I(year**3)")["aliased"] == []


def days(text):
    return (pd.Timestamp(text) - pd.Timestamp(0)) / pd.Timedelta(days=1)


def ends(path, name="when"):
    (column,) = [each for each in summary(path, f"sales ~ {name}")["columns"] if each["name"] == name]
    return column["min"], column["max"]


SPSS_2024 = (datetime.date(2024, 1, 1) - datetime.date(1582, 10, 14)).days * 86_400


@pytest.mark.parametrize(
    ("shown", "first", "step", "last"),
    [
        ("%tdDD/NN/CCYY", 23_376, 1, "2024-02-09"),
        ("%-tdMon_dd,_CCYY", 23_376, 1, "2024-02-09"),
        ("%dD_m_Y", 23_376, 1, "2024-02-09"),
        ("%tw", 64 * 52, 2, "2025-07-02"),
        ("%tmCCYY-NN", 64 * 12, 1, "2027-04-01"),
        ("%tq", 64 * 4, 1, "2033-10-01"),
        ("%th", 64 * 2, 1, "2043-07-01"),
        ("%tcDDmonCCYY_HH:MM", 23_376 * 864e5, 36e5, "2024-01-02 15:00"),
        ("%tC", 23_376 * 864e5 + 27_000, 36e5, "2024-01-02 15:00"),
        *(
            (name, SPSS_2024, 86_400, "2024-02-09")
            for name in ("MOYR8", "QYR8", "WKYR10", "EDATE10", "YMDHMS19")
        ),
    ],
)
def test_every_date_format_of_stata_and_spss_holds_dates(tmp_path, shown, first, step, last):
    path, save = (
        (tmp_path / "a.dta", pyreadstat.write_dta)
        if "%" in shown
        else (tmp_path / "a.sav", pyreadstat.write_sav)
    )
    save(TABLE.assign(when=first + step * np.arange(40.0)), path, variable_format={"when": shown})
    assert ends(path) == pytest.approx((days("2024-01-01"), days(last)), abs=1e-6)


@pytest.mark.parametrize("frequency", ["M", "Q", "D"])
def test_a_period_is_its_first_day(tmp_path, frequency):
    periods = pd.period_range("2024-01-01", periods=40, freq=frequency)
    TABLE.assign(when=periods).to_parquet(tmp_path / "a.parquet")
    for data in (TABLE.assign(when=periods), tmp_path / "a.parquet"):
        assert ends(data) == (days("2024-01-01"), days(periods[-1].start_time))


def test_a_stored_zone_keeps_its_own_midnight():
    table = TABLE.assign(when=pd.date_range("2024-01-01", periods=40, tz="Asia/Tokyo"))
    assert ends(table) == (days("2024-01-01"), days("2024-02-09"))


@pytest.mark.parametrize("form", ["frame", "[h]:mm", "h:mm", "TIME8", "%tcHH:MM"])
def test_a_duration_is_hours(tmp_path, form):
    hours = np.resize([1.5, 25, 7.25, 49], 40)
    data = TABLE.assign(stay=pd.to_timedelta(hours, "h"))
    if form.endswith("mm"):
        data = sheet(tmp_path / "a.xlsx", hours / 24, form)
    elif form == "TIME8":
        pyreadstat.write_sav(
            TABLE.assign(stay=hours * 3600), data := tmp_path / "a.sav", variable_format={"stay": form}
        )
    elif form != "frame":
        pyreadstat.write_dta(
            TABLE.assign(stay=hours * 36e5), data := tmp_path / "a.dta", variable_format={"stay": form}
        )
    assert estimates(summary(data, "sales ~ stay"))["stay"] == slope_on(hours)


def sheet(path, cells, shown="General"):
    """Sales, and a column `stay` in this format, below a title."""
    rows = [["Title"], ["sales", "stay"], *zip(TABLE.sales, np.asarray(cells, object).tolist(), strict=True)]
    if path.suffix == ".xls":
        book = xlwt.Workbook()
        page, styles = book.add_sheet("Data"), [xlwt.easyxf(), xlwt.easyxf(num_format_str=shown)]
        for down, row in enumerate(rows):
            for across, cell in enumerate(row):
                page.write(down, across, cell, styles[across])
    else:
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        for cell in book.active["B"]:
            cell.number_format = shown
    book.save(path)
    if path.suffix == ".xls":  # Excel packs the theme into the file, which then passes for a zip archive.
        with zipfile.ZipFile(path, "a") as archive:
            archive.writestr("theme/theme1.xml", "")
    return path


@pytest.mark.parametrize("suffix", ["xlsx", "xls"])
@pytest.mark.parametrize(
    ("shown", "times"), [("0%", 100), ("0.0%;[Red]-0.0%", 100), ('0.0"%"', 1), ("0.0\\%", 1)]
)
def test_a_percent_cell_is_what_it_shows(tmp_path, suffix, shown, times):
    path = sheet(tmp_path / f"a.{suffix}", SHARES, shown)
    assert estimates(summary(path, "sales ~ stay"))["stay"] == slope_on(SHARES * times)
    assert summary(path, "sales ~ 1", where=f"stay == {0.07 * times:g}")["rows"]["used"] == 10


def test_percent_cells_beside_bare_shares_are_refused(tmp_path):
    book = openpyxl.load_workbook(path := sheet(tmp_path / "a.xlsx", SHARES, "0%"))
    book.active["B7"].number_format = "General"
    book.save(path)
    assert "row 7 shows 0.025" in refusal(path, "sales ~ stay")


def test_percent_cells_in_the_binary_format(tmp_path):
    def record(kind, content=b""):
        return (
            bytes([kind] if kind < 128 else [kind & 127 | 128, kind >> 7]) + bytes([len(content)]) + content
        )

    def text(word):
        return struct.pack("<I", len(word)) + word.encode("utf-16-le")

    def row(number, *cells):
        return record(0, struct.pack("<I", number) + bytes(13)) + b"".join(
            record(6, struct.pack("<II", column, 0) + text(cell))
            if isinstance(cell, str)
            else record(5, struct.pack("<IId", column, column, cell))
            for column, cell in enumerate(cells)
        )

    styles = [record(47, struct.pack("<HH", 0, number) + bytes(12)) for number in (0, 10)]
    rows = [row(0, "sales", "stay"), *map(row, range(1, 41), TABLE.sales, SHARES)]
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    parts = {
        "workbook.bin": record(156, bytes(8) + text("rId1") + text("Data")) + record(144) + record(157),
        "styles.bin": record(617, struct.pack("<I", 2)) + b"".join(styles),
        "worksheets/sheet1.bin": record(148, struct.pack("<4I", 0, 40, 0, 1))
        + record(145)
        + b"".join(rows)
        + record(146),
        "_rels/workbook.bin.rels": f'<Relationships><Relationship Id="rId1" Type="{kinds}/worksheet" '
        f'Target="worksheets/sheet1.bin"/><Relationship Id="rId2" Type="{kinds}/styles" Target="styles.bin"/>'
        "</Relationships>",
    }
    with zipfile.ZipFile(tmp_path / "a.xlsb", "w") as archive:
        for name, content in parts.items():
            archive.writestr(f"xl/{name}", content)
    assert estimates(summary(tmp_path / "a.xlsb", "sales ~ stay"))["stay"] == slope_on(100 * SHARES)


def test_percent_and_merged_cells_in_opendocument(tmp_path):
    table = TABLE.assign(price=TABLE.price / 100).sort_values("region")
    table.to_excel(path := tmp_path / "a.ods", index=False, engine="odf")
    book, firsts = opendocument.load(path), table.region.drop_duplicates().index
    for row, (index, region) in zip(
        book.getElementsByType(ods.TableRow)[1:], table.region.items(), strict=True
    ):
        *_, price, last = row.childNodes
        price.setAttribute("valuetype", "percentage")
        if index in firsts:
            last.setAttribute("numberrowsspanned", (table.region == region).sum())
        else:
            row.removeChild(last)
            row.addElement(ods.CoveredTableCell())
    book.save(path)
    assert estimates(summary(path)) == by_numpy(TABLE)


@pytest.mark.parametrize("stored", ["<v />", "<v>0</v>"])
def test_formulas_that_were_never_calculated_are_refused_where_they_are_used(tmp_path, stored):
    written = sheet(tmp_path / "a.xlsx", [*DOSES[:37], "=A1", "=A2", "=A3"])
    with zipfile.ZipFile(written) as source, zipfile.ZipFile(path := tmp_path / "b.xlsx", "w") as copy:
        for name in source.namelist():
            copy.writestr(
                name, source.read(name).decode().replace("<v></v>", "<v />").replace("<v />", stored)
            )
    assert "3 formulas that no spreadsheet has calculated, the first in row 40" in refusal(
        path, "sales ~ stay"
    )
    assert "calculated" in refusal(path, "sales ~ 1", where="stay > 0")
    assert summary(path, "sales ~ 1")["rows"]["used"] == 40


def test_codes_that_share_a_label_stay_apart(tmp_path):
    labels = {"county": {1: "Lake", 2: "Clay", 3: "Lake", 4: "LAKE"}}
    pyreadstat.write_dta(
        TABLE.assign(county=[1, 2, 3, 4] * 10), tmp_path / "a.dta", variable_value_labels=labels
    )
    result = summary(tmp_path / "a.dta", "sales ~ county")
    assert list(estimates(result))[1:] == ["county[T.Clay]", "county[T.Lake (3)]", "county[T.LAKE (4)]"]
    assert summary(tmp_path / "a.dta", cluster="county")["clusters"] == 4


@pytest.mark.parametrize(("suffix", "save"), [("dta", pyreadstat.write_dta), ("sav", pyreadstat.write_sav)])
def test_only_the_text_that_is_used_must_fit_the_encoding(tmp_path, suffix, save):
    path, labels = tmp_path / f"a.{suffix}", {"g": {1: "Café", 2: "Bar"}, "h": {1: "AAAA", 2: "b"}}
    save(TABLE.assign(g=[2, 1] * 20, h=[2, 1] * 20), path, variable_value_labels=labels)
    path.write_bytes(path.read_bytes().replace(b"AAAA", "関西".encode("cp932")))
    assert summary(path, "sales ~ g")["references"] == {"g": "Café"}
    assert "read.encoding" in refusal(path, "sales ~ h")
    assert summary(path, "sales ~ h", read={"encoding": "cp932"})["references"] == {"h": "関西"}


def test_an_index_is_a_column_where_it_is_named(tmp_path):
    table = TABLE.set_axis(pd.RangeIndex(1980, 2060, 2, name="year"))
    table.to_parquet(tmp_path / "a.parquet")
    for data in (table, tmp_path / "a.parquet"):
        assert estimates(summary(data, "sales ~ year"))["year"] == slope_on(table.index)
        assert estimates(summary(data, "sales ~ .")) == by_numpy(TABLE)


def test_a_folder_of_parquet_files_is_one_table(project):
    TABLE.to_parquet(project / "shop.parquet", partition_cols=["region"])
    (project / "shop.parquet/_SUCCESS").touch()
    assert estimates(leastwise.fit(project / "shop.parquet", "sales ~ .").summary) == by_numpy(TABLE)
    project.configure(a={"data": "shop.parquet"})
    project.run("results/a/summary.json")
    shop(seed=1).to_parquet(project / "shop.parquet", partition_cols=["region"])
    project.run("results/a/summary.json")
    assert estimates(project.summary("a")) == by_numpy(pd.concat([TABLE, shop(seed=1)]))
