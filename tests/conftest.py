import shutil

import pytest

from support import ROOT, Project


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "work")


@pytest.fixture
def write(tmp_path):
    """Save text as a file, and give its path."""

    def write(text, name="data.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(text.encode(encoding))
        return path

    return write


@pytest.fixture
def checkout(tmp_path):
    """A copy of the source, for tests that edit or remove it."""
    copy = tmp_path / "checkout"
    ignored = shutil.ignore_patterns(".environment", ".snakemake", ".git", ".leastwise", "*_cache")
    shutil.copytree(ROOT, copy, ignore=ignored)
    for built in ("results", "reports/site"):
        shutil.rmtree(copy / built, ignore_errors=True)
    return copy
