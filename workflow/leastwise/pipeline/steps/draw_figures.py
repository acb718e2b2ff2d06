from leastwise.figures.formats import Svgs
from leastwise.figures.gallery import as_svgs
from leastwise.pipeline import receipts
from leastwise.pipeline.files import Outputs
from leastwise.results.plots import Plots
from leastwise.results.summary import Summary
from leastwise.settings import Wording
from leastwise.wording.brand import project_brand
from leastwise.wording.names import Names


def draw_figures(summary: Summary, plots: Plots, wording: Wording) -> Svgs:
    return as_svgs(summary, plots, Names(summary, wording), project_brand())


def export(figures: Svgs, outputs: Outputs) -> None:
    receipts.write_beside(outputs["figure"], {f"{name}.svg": content for name, content in figures.items()})
