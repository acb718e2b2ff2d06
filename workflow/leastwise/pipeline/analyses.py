"""Which analyses a run builds: the configuration's, or the one on the command line."""

import glob
import json
import os
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from leastwise.configuration import Settings, checked_analysis, parse_yaml, read_configuration
from leastwise.errors import InputError, quoted
from leastwise.pipeline import files

DEFAULT_CONFIGURATION = Path("config/config.yaml")
NESTED_KEYS = ("reference", "compare", "read", "descent")
LONGEST_NAME_BYTES = 180


@dataclass
class Analyses:
    """`collections` are the patterns, each with the analyses of its files. `faults` are by name."""

    settings: dict[str, Settings] = field(default_factory=dict)
    collections: dict[str, Settings] = field(default_factory=dict)
    faults: dict[str, InputError] = field(default_factory=dict)
    is_one_off: bool = False

    @property
    def names(self) -> list[str]:
        return [*self.settings, *self.collections, *self.faults]

    def add(self, name: str, settings: Settings) -> None:
        matches = matching_files(settings["data"])
        if not matches:
            self.settings[self.unused(name)] = settings
            return
        members: dict[str, str] = {}
        self.collections[self.unused(name)] = {"title": settings.get("title", name), "members": members}
        for path, label in zip(matches, distinct_labels(matches), strict=True):
            member = self.unused(f"{name}-{slug(label)}")
            members[member] = label
            self.settings[member] = settings | {
                "data": path,
                "title": f"{settings.get('title', name)}: {label}",
            }

    def unused(self, name: str) -> str:
        """Names that differ in case alone would share their files on macOS."""
        if name.casefold() in map(str.casefold, self.names):
            raise InputError(f"Two analyses or files would both be named {quoted(name)}.", "Rename one.")
        return name


def slug(text: str) -> str:
    kept = (sign if unicodedata.category(sign)[0] in "LMN" or sign == "_" else "-" for sign in text)
    return "".join(kept).encode()[:LONGEST_NAME_BYTES].decode(errors="ignore")


def check_name(name: str) -> None:
    if not name or slug(name) != name or name.casefold() == "index":
        raise InputError(
            f"{quoted(name)} cannot name an analysis.", 'Use letters, digits, - and _, and not "index".'
        )


def stem(path: str) -> str:
    return Path(re.sub(r"(?i)\.(gz|bz2|xz|zst|zip)$", "", path)).stem


def matching_files(data: str) -> list[str]:
    """Empty unless `data` is a pattern. Only * and ? are special, since brackets are common in names."""
    if not re.search(r"[*?]", data) or Path(data).exists():
        return []
    found = glob.glob(str(Path(data).expanduser()).replace("[", "[[]"), recursive=True)  # noqa: PTH207
    # Excel keeps a ~$ file beside each open workbook.
    return sorted(path for path in found if Path(path).is_file() and not Path(path).name.startswith("~$"))


def distinct_labels(paths: list[str]) -> list[str]:
    """The stems, or as much more of the paths as tells them apart."""
    root = os.path.commonpath([Path(path).parent for path in paths])
    whole = [os.path.relpath(path, root or ".") for path in paths]
    stems = [stem(path) for path in paths]
    return stems if len({slug(each).casefold() for each in stems}) == len(paths) else whole


def configured(paths: Sequence[Path]) -> Analyses:
    """A file given with --configfile replaces the default one."""
    analyses = Analyses()
    for path in paths or [DEFAULT_CONFIGURATION]:
        for name, settings in read_configuration(Path(path)).items():
            check_name(name)
            try:
                checked = checked_analysis(settings, f"the analysis {quoted(name)} in {Path(path).name}")
            except InputError as fault:
                analyses.faults[name] = fault
            else:
                analyses.add(name, checked)
    return analyses


def built_names() -> list[str]:
    """What the configuration built last time."""
    with suppress(OSError, ValueError):
        return [name for name in json.loads(Path(files.MANIFEST).read_bytes()) if name and slug(name) == name]
    return []


def name_after(data: str) -> str:
    """A file's stem or, for a pattern, the last word before its first wildcard."""
    fixed_part = re.split(r"[*?]", data)[0].rstrip("/-_ ")
    return slug(fixed_part.rpartition("/")[2] if matching_files(data) else stem(data)) or "data"


def one_off(arguments: Sequence[str], paths: Sequence[Path]) -> Analyses:
    """`arguments` are the key=value words as typed. The command line passes all its own as one `settings`."""
    given = {key: value for key, _, value in (argument.partition("=") for argument in arguments)}
    settings = {
        key: parse_yaml(value, f"`{key}`") if key in NESTED_KEYS else value for key, value in given.items()
    }
    settings |= json.loads(settings.pop("settings", "{}"))
    chosen, data = settings.pop("name", None), str(settings.get("data") or "")
    taken = {"index", *built_names()}
    with suppress(InputError):
        taken.update(configured(paths).names)
    taken = set(map(str.casefold, taken))
    analyses = Analyses(is_one_off=True)
    if chosen:
        check_name(chosen)
    name = chosen or name_after(data)
    while name.casefold() in taken and not chosen:
        name += "-one-off"
    if name.casefold() not in taken:
        try:
            analyses.add(name, checked_analysis(settings, "the command line"))
        except InputError as fault:
            analyses.faults[name] = fault
    if clash := next((each for each in [name, *analyses.names] if each.casefold() in taken), None):
        raise InputError(
            f"The configuration already has an analysis named {quoted(clash)}.", "Choose another `name`."
        )
    return analyses


def requested(arguments: Sequence[str], paths: Sequence[Path]) -> Analyses:
    return one_off(arguments, paths) if arguments else configured(paths)
