import json

import pytest
import yaml

import leastwise
from leastwise.cli.flags import settings_of
from leastwise.cli.main import parser
from leastwise.configuration import checked_analysis
from leastwise.pipeline.analyses import configured
from leastwise.settings import ANALYSIS
from support import ROOT, estimates

START = "analyses:\n  a:\n    data: a.csv\n    formula: y ~ x\n"


def test_values_are_read_as_typed(write):
    more = "    title: 2024\n    reference: {smoker: No, store: 01}\n    read: {sheet: 2024, missing: -200}\n"
    more += "    descent: {learning_rate: 1e-3, max_steps: 1e4, scale: no}\n    weights:\n"
    assert configured([write(START + more, "c.yaml")]).settings["a"] == {
        "data": "a.csv",
        "formula": "y ~ x",
        "title": "2024",
        "reference": {"smoker": "No", "store": "01"},
        "read": {"sheet": "2024", "missing": ["-200"]},
        "descent": {"learning_rate": 0.001, "max_steps": 10_000, "scale": False},
    }


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("descent: {optimiser: adam}", 'Did you mean "optimizer"'),
        ("encoding: cp932", "belongs under `read`"),
        ("std_errors: hc4", "Did you mean"),
        ("confidence: 95", "such as 0.95"),
        ("descent: {learning_rate: fast}", "or auto"),
        ("std_errors: cluster", "no `cluster`"),
        ("compare: [y ~ 1]", "keys with values"),
    ],
)
def test_a_bad_setting_is_explained(write, line, words):
    assert words in str(configured([write(f"{START}    {line}\n", "c.yaml")]).faults["a"])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (START + "    formula: y ~ z\n", "comes again in line 5"),
        (START.replace("y ~ x", "`a b` ~ x"), "single quotes"),
        (START.replace("analyses", "analysis"), 'Did you mean "analyses"'),
        ("", "no `analyses`"),
    ],
)
def test_a_bad_file_is_explained(write, text, words):
    with pytest.raises(leastwise.InputError, match=words):
        configured([write(text, "c.yaml")])


@pytest.mark.parametrize(
    ("name", "words"), [("Index", "cannot name"), ("../a", "cannot name"), ("A", "both be")]
)
def test_a_bad_name_is_a_fault_of_its_own_analysis(write, name, words):
    analyses = configured([write(f"{START}  {name}: {{data: a.csv, formula: y ~ x}}\n", "c.yaml")])
    assert (list(analyses.settings), words in str(analyses.faults["misnamed"])) == (["a"], True)


def test_defaults_reach_every_analysis_and_merge_key_by_key(write):
    defaults = "defaults: {formula: y ~ z, author: Us, cluster: g, read: {decimal: ',', sheet: A}}\n"
    own = "  b: {data: b.csv, cluster: null, read: {sheet: B}}\n"
    settings = configured([write(defaults + START + own, "c.yaml")]).settings
    assert (settings["a"]["formula"], settings["a"]["cluster"], settings["a"]["author"]) == (
        "y ~ x",
        ["g"],
        "Us",
    )
    assert settings["b"] == {
        "data": "b.csv",
        "formula": "y ~ z",
        "author": "Us",
        "read": {"decimal": ",", "sheet": "B"},
    }


def test_every_setting_has_a_flag():
    given = [
        "run",
        "a.csv",
        "y ~ x",
        "--hac-lags",
        "3",
        "--time",
        "t",
        "--formats",
        "pdf,docx",
        "--labels",
        "x=Price",
    ]
    settings = checked_analysis(settings_of(vars(parser().parse_args([*given, "--real", "99"]))), "the test")
    assert (settings["hac_lags"], settings["formats"], settings["read"]) == (
        3,
        ["pdf", "docx"],
        {"real": ["99"]},
    )
    flags = vars(parser().parse_args(["run"]))
    assert [key for key in ANALYSIS["properties"] if key not in flags] == ["read"]


def keys_of(rules):
    return [name for key, inner in rules.get("properties", {}).items() for name in (key, *keys_of(inner))]


def test_the_docs_name_every_key():
    page = (ROOT / "docs/configuration.md").read_text("utf-8")
    assert [key for key in keys_of(ANALYSIS) if f"| `{key}` |" not in page] == []


def absent(stored, now, path=""):
    if isinstance(stored, list):
        return [lost for old, new in zip(stored, now, strict=True) for lost in absent(old, new, path)]
    if not isinstance(stored, dict):
        return []
    return [
        lost
        for key in stored
        for lost in (absent(stored[key], now[key], f"{path}.{key}") if key in now else [f"{path}.{key}"])
    ]


def test_what_users_stored_in_format_1_still_opens_and_means_the_same(monkeypatch):
    folder = ROOT / "tests/stored/format-1"
    monkeypatch.chdir(ROOT)
    settings = configured([folder / "config.yaml"]).settings["everything"]
    assert (
        settings.keys()
        == yaml.safe_load((folder / "config.yaml").read_bytes())["analyses"]["everything"].keys()
    )
    stored, now = json.loads((folder / "summary.json").read_bytes()), leastwise.fit(**settings).summary
    assert absent(stored | {"notes": None}, now) == []
    assert estimates(now) == pytest.approx(estimates(stored))
