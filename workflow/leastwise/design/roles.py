"""What a design needs besides its formula: the columns with other parts, as the header spells them."""

import re
from dataclasses import dataclass, replace

from leastwise.dataset.convert import Use
from leastwise.dataset.names import Header
from leastwise.design.family import FAMILIES, Family
from leastwise.formula.expression import DERIVING, merged_uses
from leastwise.formula.terms import Formula
from leastwise.settings import Model


@dataclass(frozen=True)
class Roles:
    weights: str | None
    cluster: str | None
    second_cluster: str | None
    time: str | None
    by: str | None
    reference: dict[str, str]
    is_private: bool
    family: Family

    @property
    def clusters(self) -> list[str]:
        return [name for name in (self.cluster, self.second_cluster) if name]

    @property
    def columns(self) -> list[str]:
        return [name for name in (self.weights, *self.clusters, self.time, self.by) if name]

    def for_formula(self, formula: Formula, main: Formula) -> "Roles":
        """Without a cluster, the first absorbed column is one: the formula's own, or else the main one's."""
        candidates = [*formula.absorbed, *(each for each in main.absorbed[:1] if not each.derived)]
        return replace(self, cluster=candidates[0].label) if candidates and not self.cluster else self


def resolve_roles(model: Model, header: Header) -> Roles:
    def resolve(name: str) -> str:
        """Also as a formula spells it, in backticks or C()."""
        return header.resolve(name if header.has(name) else re.sub(r"^C\((.*)\)$", r"\1", name).strip("`"))

    weights, time, by = (resolve(name) if name else None for name in (model.weights, model.time, model.by))
    cluster, second, *_ = *dict.fromkeys(map(resolve, model.cluster)), None, None
    derived = tuple(f"{function}(" for function in DERIVING)
    reference = {
        name.replace("`", "") if name.startswith(derived) else resolve(name): level
        for name, level in model.reference.items()
    }
    return Roles(weights, cluster, second, time, by, reference, model.private, FAMILIES[model.family])


def uses_of(formula: Formula, roles: Roles) -> dict[str, Use]:
    """A reference level for a column that only a rival formula uses must not cost this one a row."""
    referenced = [name for name in formula.predictor_uses if name in roles.reference]
    return merged_uses(
        formula.uses,
        {name: Use(labels=True) for name in [*referenced, *roles.clusters]},
        {roles.weights: Use(natural=True)} if roles.weights else {},
        {roles.time: Use(natural=True, only_order=True)} if roles.time else {},
    )


def file_uses(formula: Formula, roles: Roles) -> dict[str, Use]:
    return formula.in_file(uses_of(formula, roles))
