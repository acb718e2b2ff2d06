"""The steps of an analysis, for the rules and for the Python function.

What a step needs is read from its signature, without importing it: a run with nothing to do stays quick.
"""

import ast
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from types import ModuleType
from typing import Any

from leastwise import settings
from leastwise.pipeline import files
from leastwise.project import PACKAGE

GROUPS = {group.__name__: group for group in (*settings.GROUPS, settings.Analysis)}


@dataclass(frozen=True, eq=False)
class Step:
    name: str
    publishes: dict[str, str] = field(default_factory=dict)
    is_wanted: Callable[[Mapping[str, Any]], Any] = lambda _: True

    @property
    def source(self) -> str:
        return f"pipeline/steps/{self.name}.py"

    @cached_property
    def types(self) -> list[str]:
        """Of the parameters, and last of the result."""
        tree = ast.parse((PACKAGE / self.source).read_bytes())
        (function,) = (
            each for each in tree.body if isinstance(each, ast.FunctionDef) and each.name == self.name
        )
        written = [*(each.annotation for each in function.args.args), function.returns]
        return [ast.unparse(each).removesuffix(" | None") for each in written if each]

    @cached_property
    def needs(self) -> dict[str, "Step"]:
        """The earlier steps, by the type of their result."""
        return {step.types[-1]: step for step in STEPS if step.types[-1] in self.types[:-1]}

    @cached_property
    def setting_keys(self) -> set[str]:
        groups = (GROUPS[name] for name in self.types if name in GROUPS)
        return set(settings.rules_of(*groups)["properties"]) | ({"data"} if "Source" in self.types else set())

    @cached_property
    def keys_so_far(self) -> set[str]:
        return self.setting_keys.union(*(step.keys_so_far for step in self.needs.values()))

    @cached_property
    def outdates(self) -> set[str]:
        """What it and every later step publish."""
        later = (step.outdates for step in STEPS if self in step.needs.values())
        return set(self.publishes.values()).union(*later)

    @cached_property
    def outputs(self) -> dict[str, str]:
        is_needed = any(self in step.needs.values() for step in STEPS)
        return self.publishes | ({"result": files.result(self.name)} if is_needed else {})

    @cached_property
    def stage(self) -> int:
        return 1 + max((step.stage for step in self.needs.values()), default=0)

    @property
    def priority(self) -> int:
        """Later stages go first, so that Quarto renders one analysis while Python works on the next."""
        return len(STEPS) * self.stage - STEPS.index(self)

    @property
    def log(self) -> str:
        return files.log(self.name)

    def module(self) -> ModuleType:
        return import_module(f"leastwise.pipeline.steps.{self.name}")

    def call(self, own: Mapping[str, Any], given: Mapping[str, Any]) -> Any:
        """`own` are checked settings, and `given` all else that it needs, by the name of its type."""
        arguments = (
            settings.group_of(GROUPS[name], own) if name in GROUPS else given.get(name)
            for name in self.types[:-1]
        )
        return getattr(self.module(), self.name)(*arguments)


def asks_for(*formats: str) -> Callable[[Mapping[str, Any]], bool]:
    return lambda own: any(each in own.get("formats", []) for each in formats)


# Within a stage, those that can take longest come first.
STEPS = (
    load := Step("load"),
    train_descent := Step("train_descent", {"descent": files.DESCENT}),
    fit_ols := Step("fit_ols"),
    solve_directly := Step("solve_directly"),
    diagnose := Step("diagnose"),
    answer := Step("answer"),
    fit_rivals := Step("fit_rivals", is_wanted=lambda own: own.get("compare")),
    predict := Step("predict", {"predictions": files.PREDICTIONS}, lambda own: "predict" in own),
    save_residuals := Step("save_residuals", {"residuals": files.RESIDUALS}),
    summarise := Step("summarise", {"summary": files.SUMMARY, "coefficients": files.COEFFICIENTS}),
    tabulate := Step("tabulate", files.PAPER),
    choose_points := Step("choose_points"),
    draw_figures := Step("draw_figures", {"figure": files.SVG}),
    draw_pngs := Step("draw_pngs", is_wanted=asks_for("png", "docx")),
    save_pngs := Step("save_pngs", {"png": files.PNG}, asks_for("png")),
    render_html := Step("render_html"),
    embed_figures := Step("embed_figures", {"page": files.REPORT}),
    render_pdf := Step("render_pdf", {"pdf": files.PDF}, asks_for("pdf")),
    render_docx := Step("render_docx", {"docx": files.DOCX}, asks_for("docx")),
)
