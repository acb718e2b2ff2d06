import gzip
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from support import refusal

WIDE = pd.DataFrame(np.eye(60), columns=[f"x{n}" for n in range(60)]).assign(y=range(60))
NAMES = list(WIDE.columns[:-1])


@pytest.mark.parametrize(
    ("formula", "limit"),
    [
        ("y ~ " + "*".join(NAMES), "2,500 terms"),
        ("y ~ .**8", "2,500 terms"),
        ("y ~ " + ":".join(NAMES), "8 factors"),
        ("y ~ " + "(" * 500 + "x1" + ")" * 500, "30 deep"),
        ("y ~ I(" + "+".join(["x1"] * 300) + ")", "100 operations"),
        ("y ~ " + "x1 + " * 30_000 + "x2", "100,000"),
    ],
    ids=["product", "power", "interaction", "nesting", "chain", "length"],
)
def test_a_formula_past_a_limit(formula, limit):
    assert limit in refusal(WIDE, formula)


def test_too_many_levels_or_coefficients():
    rows = np.arange(9000)
    table = pd.DataFrame({"y": np.sin(rows), "many": rows % 3000, "a": rows % 100, "b": rows % 97})
    assert "limit for a category is 2,000" in refusal(table, "y ~ C(many)")
    assert "limit is 2,500" in refusal(table, "y ~ C(a) * C(b)")


def test_files_that_unpack_beyond_reason(tmp_path):
    (tmp_path / "a.csv.gz").write_bytes(
        gzip.compress(b"y,x,pad\n") + gzip.compress((b"1,2," + b"0" * 5000 + b"\n") * 2000) * 100
    )
    assert "unpacks to more than" in refusal(tmp_path / "a.csv.gz", "y ~ x")
    with (
        zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open("sheet.xml", "w") as sheet,
    ):
        for _ in range(25):
            sheet.write(bytes(10**7))
    assert "unpacks to more than" in refusal(tmp_path / "a.xlsx", "y ~ x")


def test_a_stray_cell_in_a_sheets_far_corner(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["y", "x"])
    book.active["XFD1048576"] = 1
    book.save(tmp_path / "a.xlsx")
    assert "limit" in refusal(tmp_path / "a.xlsx", "y ~ x")


UNDER_A_CAP = """
import resource, sys, psutil, leastwise
leastwise.fit("data/penguins.csv", "body_mass_g ~ species")
cap = psutil.Process().memory_info().vms + 400 * 10**6
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
try:
    leastwise.fit(*sys.argv[1:])
except leastwise.InputError as error:
    print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on address space")
@pytest.mark.parametrize(
    ("rows", "formula", "work"), [(15_000_000, "y ~ x", "Reading"), (20_000, "y ~ C(x)", "Fitting")]
)
def test_work_past_the_free_memory_is_refused_before_it_is_allocated(write, request, rows, formula, work):
    path = write("y,x\n" + "".join(f"{n % 7},{n % 1900}\n" for n in range(5000)) * (rows // 5000))
    done = subprocess.run(
        [sys.executable, "-c", UNDER_A_CAP, path, formula],
        cwd=request.config.rootpath,
        capture_output=True,
        text=True,
    )
    assert done.stdout.startswith(work), done.stderr
    assert "GB is free" in done.stdout
