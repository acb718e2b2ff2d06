"""An analysis with `by` becomes one for each level. The jobs cannot be known until the file has been read."""

import hashlib
import json
import shutil
from pathlib import Path

from leastwise.configuration import Settings
from leastwise.errors import InputError
from leastwise.pipeline import failures, files, storage
from leastwise.pipeline.analyses import Analyses
from leastwise.pipeline.dependencies import dependencies
from leastwise.pipeline.digests import Digests, unchanged
from leastwise.settings import Model, Rivals, group_of, rules_of

LISTING = "levels.json"


def divide(analyses: Analyses, digests: Digests) -> None:
    for name in [name for name, own in analyses.settings.items() if "by" in own]:
        own = analyses.settings.pop(name)
        try:
            folder = stored_groups(name, own, digests.of(own["data"]))
        except (InputError, OSError, MemoryError) as error:
            analyses.faults[name] = failures.explained(error, "")
            continue
        levels, notes = json.loads((folder / LISTING).read_bytes())
        members = {level: {"group": f"{folder}/{place}.pickle"} for place, level in enumerate(levels)}
        analyses.add_collection(name, own, members, notes)


def stored_groups(name: str, own: Settings, digest: str | None) -> Path:
    """The folder is named by all that its content depends on, so a later run need not read the file."""
    settings = {key: own.get(key) for key in rules_of(Model, Rivals)["properties"]}
    key = json.dumps([settings, digest, dependencies("design/groups.py")])
    folder = Path(files.GROUPS.format(name=name), hashlib.sha256(key.encode()).hexdigest()[:16])
    if not (folder / LISTING).exists():
        from leastwise.design.groups import divided

        with unchanged(own["data"], digest):
            division = divided(group_of(Model, own), group_of(Rivals, own).compare)
        for place, group in enumerate(division.groups()):
            storage.save(f"{folder}/{place}.pickle", group, {})
        files.write_text(folder / LISTING, json.dumps([list(division.members), division.notes]))
    return folder


def remove_outdated(analyses: Analyses) -> None:
    current = {Path(own["group"]).parent for own in analyses.settings.values() if "group" in own}
    for name in analyses.order:
        for folder in set(Path(files.GROUPS.format(name=name)).glob("*")) - current:
            shutil.rmtree(folder)
