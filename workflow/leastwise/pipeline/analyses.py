"""Which analyses a run builds: the configuration's, or the one on the command line."""

import glob
import json
import re
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, count
from pathlib import Path

from leastwise.configuration import Settings, checked_analysis, parse_yaml, read_configuration
from leastwise.errors import InputError, quoted
from leastwise.pipeline import built
from leastwise.pipeline.files import slug
from leastwise.settings import ANALYSIS

DEFAULT_CONFIGURATION = Path("config/config.yaml")
NESTED_KEYS = [
    key for key, rules in ANALYSIS["properties"].items() if rules.get("type") in ("object", "array")
]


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

    def add(self, name: str, settings: Settings, taken: Collection[str]) -> None:
        """A pattern's files give way to the names in `taken`."""
        matches = matching_files(settings["data"])
        if not matches:
            self.settings[name] = settings
            return
        title, labels, used = (
            settings.get("title", name),
            distinct_labels(matches),
            {*taken, *self.names, name},
        )
        names = {}
        # A file whose stem needs no change has the first claim to it.
        for label in sorted(labels, key=lambda label: slug(label) != label):
            names[label] = free_name(f"{name}-{slug(label)}", used)
            used.add(names[label])
        members = {names[label]: label for label in labels}
        self.collections[name] = {
            "name": name,
            "data": settings["data"],
            "title": title,
            "labels": settings.get("labels", {}),
            "members": members,
        }
        for path, label in zip(matches, labels, strict=True):
            self.settings[names[label]] = settings | {"data": path, "title": f"{title}: {label}"}


def free_name(name: str, taken: Collection[str]) -> str:
    """Names that differ in case alone would share their files on macOS."""
    folded = set(map(str.casefold, taken))
    numbered = chain([name], (f"{name}-{number}" for number in count(2)))
    return next(each for each in numbered if each.casefold() not in folded)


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
    tables = (
        path for path in map(Path, found) if path.is_file() or path.suffix.lower() in (".parquet", ".pq")
    )
    return sorted(str(path) for path in tables if not path.name.startswith("~$"))


def distinct_labels(paths: list[str]) -> list[str]:
    """The stems, numbered where they repeat. Never a folder's name, which can tell whose data it is."""
    stems = list(map(stem, paths))
    counts, seen = Counter(stems), Counter[str]()
    labels = []
    for each in stems:
        seen[each] += 1
        labels.append(f"{each} #{seen[each]}" if counts[each] > 1 else each)
    return labels


def configured(paths: Sequence[Path]) -> Analyses:
    """A file given with --configfile replaces the default one. A fault stays with its own analysis."""
    files_read = [(Path(path), read_configuration(Path(path))) for path in paths or [DEFAULT_CONFIGURATION]]
    analyses, taken = Analyses(), {"index", *(name for _, listed in files_read for name in listed)}
    for path, listed in files_read:
        for name, settings in listed.items():
            is_named = False
            try:
                check_name(name)
                if free_name(name, analyses.names) != name:
                    raise InputError(f"Two analyses would both be named {quoted(name)}.", "Rename one.")
                is_named = True
                analyses.add(
                    name, checked_analysis(settings, f"the analysis {quoted(name)} in {path.name}"), taken
                )
            except InputError as fault:
                analyses.faults[name if is_named else free_name("misnamed", {*taken, *analyses.names})] = (
                    fault
                )
    return analyses


def name_after(data: str) -> str:
    """A file's stem or, for a pattern, what the files' names start with."""
    if matching_files(data):
        return slug(re.split(r"[*?.]", Path(data).name)[0].rstrip("-_ ")) or "files"
    return slug(stem(data)) or "data"


def one_off(arguments: Sequence[str], paths: Sequence[Path]) -> Analyses:
    """`arguments` are the key=value words as typed. The command line passes all its own as one `settings`."""
    given = {key: value for key, _, value in (argument.partition("=") for argument in arguments)}
    settings = {
        key: parse_yaml(value, f"`{key}`") if key in NESTED_KEYS else value for key, value in given.items()
    }
    settings |= json.loads(settings.pop("settings", "{}"))
    chosen, data = settings.pop("name", None), str(settings.get("data") or "")
    taken = {"index", *built.configured_names()}
    with suppress(InputError):
        taken.update(configured(paths).names)
    taken = set(map(str.casefold, taken))
    analyses = Analyses(is_one_off=True)
    if chosen:
        check_name(chosen)
    name = chosen or name_after(data)
    while name.casefold() in taken and not chosen:
        name += "-one-off"
    if name.casefold() in taken:
        raise InputError(
            f"The configuration already has an analysis named {quoted(name)}.", "Choose another `name`."
        )
    try:
        analyses.add(name, checked_analysis(settings, "the command line"), taken)
    except InputError as fault:
        analyses.faults[name] = fault
    return analyses


def requested(arguments: Sequence[str], paths: Sequence[Path]) -> Analyses:
    return one_off(arguments, paths) if arguments else configured(paths)
