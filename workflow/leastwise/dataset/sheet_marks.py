"""What a sheet says about its cells beyond their values, which is all that calamine gives."""

import io
import re
import struct
import zipfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from posixpath import normpath
from typing import Any
from xml.etree import ElementTree

# A row and a column, from 0.
type Place = tuple[int, int]

BUILT_IN_PERCENT = (9, 10)
MAY_BE_UNCALCULATED = re.compile(rb"f(?:>| [^<>]*/>)\s*(?:<[\w:]*v ?/>|<[\w:]*v></[\w:]*v>)?\s*</[\w:]*c>")
# The kinds of record in the binary format, as [MS-XLSB] numbers them.
ROW, CELLS, NUMBER_FORMAT, STYLE, SHEET, CELL_STYLES_BEGIN = 0, range(1, 12), 44, 47, 156, 617


@dataclass
class Marks:
    percent: list[Place] = field(default_factory=list)
    uncalculated: list[Place] = field(default_factory=list)
    # Each cell that is merged downward, with its last row. Only for .ods: calamine reports the others'.
    merged: list[tuple[Place, int]] = field(default_factory=list)


def sheet_marks(path: Path, sheet: str, columns: Collection[int]) -> Marks:
    """Of these columns. The content decides the format, as it does for calamine."""
    with path.open("rb") as file:
        if file.read(2) != b"PK":  # `zipfile` would find the theme that is packed inside an .xls file.
            return in_xls(path, sheet, columns)
    with zipfile.ZipFile(path) as archive:
        if "content.xml" in archive.namelist():
            return in_ods(archive, sheet, columns)
        return (in_xlsb if "xl/workbook.bin" in archive.namelist() else in_xlsx)(archive, sheet, columns)


def is_percent(code: str) -> bool:
    """A sign in quotes or after a backslash is only text, and does not multiply by 100."""
    return "%" in re.sub(r'"[^"]*"|[\\_*].|\[[^\]]*\]', "", code)


def percent_styles(formats: dict[int, str], styles: list[int]) -> set[int]:
    return {
        place
        for place, number in enumerate(styles)
        if (is_percent(formats[number]) if number in formats else number in BUILT_IN_PERCENT)
    }


def attribute(element: Any, name: str) -> str | None:
    """In any namespace."""
    return next((value for key, value in element.attrib.items() if key.rpartition("}")[2] == name), None)


def linked_parts(archive: zipfile.ZipFile, book: str) -> dict[str, str]:
    """The path of each part that the workbook links to, by the link's id and by its kind."""
    parts: dict[str, str] = {}
    for link in ElementTree.fromstring(archive.read(f"xl/_rels/{book}.rels")):
        target = link.attrib["Target"]
        path = target.lstrip("/") if target.startswith("/") else normpath(f"xl/{target}")
        parts[link.attrib["Id"]] = parts[link.attrib["Type"].rpartition("/")[2]] = path
    return parts


def in_xlsx(archive: zipfile.ZipFile, sheet: str, columns: Collection[int]) -> Marks:
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    parts = linked_parts(archive, "workbook.xml")
    link = next(attribute(each, "id") for each in book.iterfind(".//{*}sheet") if each.get("name") == sheet)
    percent: set[int] = set()
    if parts.get("styles") in archive.namelist():
        styles = ElementTree.fromstring(archive.read(parts["styles"]))
        listed = styles.iterfind("{*}numFmts/{*}numFmt")
        percent = percent_styles(
            {int(each.attrib["numFmtId"]): each.get("formatCode", "") for each in listed},
            [int(each.get("numFmtId", 0)) for each in styles.iterfind("{*}cellXfs/{*}xf")],
        )
    asks_to_calculate = any(
        each.get("fullCalcOnLoad") in ("1", "true") for each in book.iterfind("{*}calcPr")
    )
    content, marks = archive.read(parts[link or ""]), Marks()
    if not (percent or (b"f>" in content and (asks_to_calculate or MAY_BE_UNCALCULATED.search(content)))):
        return marks
    zeros, has_results = [], False
    for place, cell in xlsx_cells(archive.open(parts[link or ""])):
        result = None if cell.find("{*}f") is None else cell.findtext("{*}v") or ""
        has_results |= result not in (None, "", "0")
        if place[1] in columns:
            marks.percent += [place] * (int(cell.get("s", 0)) in percent)
            marks.uncalculated += [place] * (result == "" and cell.get("t") != "str")
            zeros += [place] * (result == "0")
    marks.uncalculated += zeros if asks_to_calculate and not has_results else []
    return marks


def xlsx_cells(stream: Any) -> Iterator[tuple[Place, Any]]:
    """A row or cell that gives no address follows the one before."""
    row = -1
    for _, element in ElementTree.iterparse(stream):
        if element.tag.rpartition("}")[2] == "row":
            row, column = int(element.get("r", row + 2)) - 1, -1
            for cell in element:
                letters = cell.get("r", "").rstrip("0123456789")
                column = column_number(letters) if letters else column + 1
                yield (row, column), cell
            element.clear()


def column_number(letters: str) -> int:
    return -1 if not letters else 26 * (column_number(letters[:-1]) + 1) + ord(letters[-1]) - ord("A")


def in_ods(archive: zipfile.ZipFile, sheet: str, columns: Collection[int]) -> Marks:
    marks, row, is_wanted = Marks(), 0, False
    for event, element in ElementTree.iterparse(archive.open("content.xml"), ("start", "end")):
        tag = element.tag.rpartition("}")[2]
        if (event, tag) == ("start", "table"):
            row, is_wanted = 0, attribute(element, "name") == sheet
        elif (event, tag) == ("end", "table-row"):
            rows = range(row, row + int(attribute(element, "number-rows-repeated") or 1))
            if is_wanted:
                mark_ods_row(marks, element, rows, columns)
            row = rows.stop
            element.clear()
    return marks


def mark_ods_row(marks: Marks, cells: Any, rows: range, columns: Collection[int]) -> None:
    start = 0
    for cell in cells:
        about = {key.rpartition("}")[2]: value for key, value in cell.attrib.items()}
        covered = range(start, start + int(about.get("number-columns-repeated", 1)))
        start, height = covered.stop, int(about.get("number-rows-spanned", 1))
        is_uncalculated = "formula" in about and "value-type" not in about and not len(cell)
        if about.get("value-type") == "percentage" or is_uncalculated or height > 1:
            places = [(row, column) for row in rows for column in columns if column in covered]
            marks.percent += places * (about.get("value-type") == "percentage")
            marks.uncalculated += places * is_uncalculated
            marks.merged += [(place, place[0] + height - 1) for place in places if height > 1]


def in_xls(path: Path, sheet: str, columns: Collection[int]) -> Marks:
    import xlrd

    options = {"formatting_info": True, "on_demand": True, "ignore_workbook_corruption": True}
    with xlrd.open_workbook(path, logfile=io.StringIO(), ragged_rows=True, **options) as book:
        formats = {key: each.format_str or "" for key, each in book.format_map.items()}
        if not (percent := percent_styles(formats, [style.format_key for style in book.xf_list])):
            return Marks()
        cells = book.sheet_by_name(sheet)
        places = [
            (row, column) for row in range(cells.nrows) for column in columns if column < cells.row_len(row)
        ]
        return Marks([place for place in places if cells.cell_xf_index(*place) in percent])


def binary_records(content: bytes) -> Iterator[tuple[int, bytes]]:
    """Each record starts with its kind and its length, both written seven bits to a byte."""
    at = 0

    def number() -> int:
        nonlocal at
        value = shift = 0
        while True:
            byte, at = content[at], at + 1
            value, shift = value | (byte & 0x7F) << shift, shift + 7
            if byte < 0x80:
                return value

    while at < len(content):
        kind, length = number(), number()
        yield kind, content[at : at + length]
        at += length


def binary_text(record: bytes, at: int) -> tuple[str, int]:
    """The text that starts here, and where it ends."""
    end = at + 4 + 2 * max(struct.unpack_from("<i", record, at)[0], 0)
    return record[at + 4 : end].decode("utf-16-le"), end


def in_xlsb(archive: zipfile.ZipFile, sheet: str, columns: Collection[int]) -> Marks:
    parts = linked_parts(archive, "workbook.bin")
    formats = {}
    styles = list[int]()
    marks = Marks()
    for kind, record in binary_records(archive.read(parts["styles"]) if "styles" in parts else b""):
        if kind == NUMBER_FORMAT:
            formats[struct.unpack_from("<H", record)[0]] = binary_text(record, 2)[0]
        elif kind == CELL_STYLES_BEGIN:  # Those before it belong to the named styles.
            styles.clear()
        elif kind == STYLE:
            styles.append(struct.unpack_from("<H", record, 2)[0])
    if not (percent := percent_styles(formats, styles)):
        return marks
    links = {}
    for kind, record in binary_records(archive.read("xl/workbook.bin")):
        if kind == SHEET:
            link, end = binary_text(record, 8)
            links[binary_text(record, end)[0]] = link
    row = 0
    for kind, record in binary_records(archive.read(parts[links[sheet]])):
        if kind == ROW:
            (row,) = struct.unpack_from("<I", record)
        elif kind in CELLS:
            column, style = struct.unpack_from("<II", record)
            marks.percent += [(row, column)] * (column in columns and style & 0xFFFFFF in percent)
    return marks
