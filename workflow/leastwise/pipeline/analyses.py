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
from leastwise.pipeline.files import SITE, slug
from leastwise.settings import ANALYSIS
from leastwise.text import naturally

DEFAULT_CONFIGURATION = Path("config/config.yaml")


@dataclass
class Analyses:
    """`collections` are the patterns and those with `by`, each with its members. `faults` are by name."""

    settings: dict[str, Settings] = field(default_factory=dict)
    collections: dict[str, Settings] = field(default_factory=dict)
    faults: dict[str, InputError] = field(default_factory=dict)
    is_one_off: bool = False
    # The names as they were listed, and all those that no member may take.
    order: list[str] = field(default_factory=list)
    taken: set[str] = field(default_factory=set)

    @property
    def names(self) -> list[str]:
        return [*self.settings, *self.collections, *self.faults]

    def add(self, name: str, settings: Settings) -> None:
        matches = matching_files(settings["data"])
        if matches and "by" in settings:
            raise InputError(f"{quoted(name)} has both a pattern of files and `by`.", "Use one of the two.")
        if matches:
            members = {
                label: {"data": path} for label, path in zip(distinct_labels(matches), matches, strict=True)
            }
            self.add_collection(name, settings, members, [])
        else:
            self.settings[name] = settings

    def add_collection(
        self, name: str, settings: Settings, members: dict[str, Settings], notes: list[str]
    ) -> None:
        """`members` are the settings in which each differs, by its label."""
        title = settings.get("title", name)
        used = {*self.taken, *self.names, name}
        names = {}
        # A label that needs no change has the first claim to it.
        for label in sorted(members, key=lambda label: slug(label) != label):
            names[label] = free_name(slug(f"{name}-{label}"), used)
            used.add(names[label])
        shared = {key: settings[key] for key in ("data", "formula", "by", "labels") if key in settings}
        self.collections[name] = shared | {
            "name": name,
            "title": title,
            "members": {names[label]: label for label in members},
            "notes": notes,
        }
        for label, own in members.items():
            self.settings[names[label]] = settings | own | {"title": f"{title}: {label}"}

    def link_pages(self) -> None:
        """A one-off run builds no index to link to."""
        index = {} if self.is_one_off else {SITE: "All reports"}
        for own in (*self.settings.values(), *self.collections.values()):
            own["parents"] = index
        for name, collection in self.collections.items():
            for member in collection["members"]:
                self.settings[member]["parents"] = index | {name: collection["title"]}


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
    return sorted(sorted(str(path) for path in tables if not path.name.startswith("~$")), key=naturally)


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
    analyses = Analyses(taken={"index", *(name for _, listed in files_read for name in listed)})
    for path, listed in files_read:
        for name, settings in listed.items():
            is_named = False
            try:
                check_name(name)
                if free_name(name, analyses.names) != name:
                    raise InputError(f"Two analyses would both be named {quoted(name)}.", "Rename one.")
                is_named = True
                analyses.add(name, checked_analysis(settings, f"the analysis {quoted(name)} in {path.name}"))
            except InputError as fault:
                name = name if is_named else free_name("misnamed", {*analyses.taken, *analyses.names})
                analyses.faults[name] = fault
            analyses.order.append(name)
    return analyses


def name_after(data: str) -> str:
    """A file's stem or, for a pattern, what the files' names start with."""
    if matching_files(data):
        return slug(re.split(r"[*?.]", Path(data).name)[0].rstrip("-_ ")) or "files"
    return slug(stem(data)) or "data"


def is_nested(key: str, typed: str) -> bool:
    rules = ANALYSIS["properties"].get(key, {})
    if "short_for" in rules or rules.get("type") == "array":
        return typed.lstrip().startswith(("{", "["))
    return bool(rules.get("type") == "object")


def one_off(arguments: Sequence[str], paths: Sequence[Path]) -> Analyses:
    """`arguments` are the key=value words as typed. The command line passes all its own as one `settings`."""
    given = {key: value for key, _, value in (argument.partition("=") for argument in arguments)}
    settings = {
        key: parse_yaml(value, f"`{key}`") if is_nested(key, value) else value for key, value in given.items()
    }
    settings |= json.loads(settings.pop("settings", "{}"))
    chosen, data = settings.pop("name", None), str(settings.get("data") or "")
    taken = {"index", *built.configured_names()}
    with suppress(InputError):
        taken.update(configured(paths).names)
    taken = set(map(str.casefold, taken))
    analyses = Analyses(is_one_off=True, taken=taken)
    if chosen:
        check_name(chosen)
    name = chosen or name_after(data)
    while name.casefold() in taken and not chosen:
        name += "-one-off"
    if name.casefold() in taken:
        raise InputError(
            f"The configuration already has an analysis named {quoted(name)}.", "Choose another `name`."
        )
    analyses.order.append(name)
    try:
        analyses.add(name, checked_analysis(settings, "the command line"))
    except InputError as fault:
        analyses.faults[name] = fault
    return analyses


def requested(arguments: Sequence[str], paths: Sequence[Path]) -> Analyses:
    return one_off(arguments, paths) if arguments else configured(paths)
