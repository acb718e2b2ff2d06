from leastwise.report.document import Contents, Page
from leastwise.report.quarto import rendered
from leastwise.results.plots import Plots
from leastwise.results.predicted import Predicted
from leastwise.results.summary import Summary
from leastwise.settings import Analysis


def render_html(summary: Summary, plots: Plots, predicted: Predicted | None, analysis: Analysis) -> Page:
    return Page(rendered(Contents(summary, plots, analysis, "html", predicted), {}).decode())
