from leastwise.figures.formats import Pngs
from leastwise.pipeline import receipts
from leastwise.pipeline.files import Outputs
from leastwise.report.document import Contents, Finished
from leastwise.report.quarto import rendered
from leastwise.report.word import styled
from leastwise.results.plots import Plots
from leastwise.results.summary import Summary
from leastwise.settings import Analysis


def render_docx(summary: Summary, plots: Plots, figures: Pngs, analysis: Analysis) -> Finished:
    contents = Contents(summary, plots, analysis, "docx")
    plain = rendered(contents, {f"{name}.png": each for name, each in figures.items()})
    return Finished(styled(plain, contents.brand))


def export(document: Finished, outputs: Outputs) -> None:
    receipts.write_bytes(outputs["docx"], document.content)
