from leastwise.figures import fonts
from leastwise.figures.formats import Svgs
from leastwise.pipeline import receipts
from leastwise.pipeline.files import Outputs
from leastwise.report.document import Contents, Finished
from leastwise.report.quarto import rendered
from leastwise.results.plots import Plots
from leastwise.results.summary import Summary
from leastwise.settings import Analysis


def render_pdf(summary: Summary, plots: Plots, figures: Svgs, analysis: Analysis) -> Finished:
    contents = Contents(summary, plots, analysis, "pdf")
    folders = {path.parent for path in fonts.covering(contents.all_text())}
    return Finished(rendered(contents, {f"{name}.svg": each for name, each in figures.items()}, folders))


def export(document: Finished, outputs: Outputs) -> None:
    receipts.write_bytes(outputs["pdf"], document.content)
