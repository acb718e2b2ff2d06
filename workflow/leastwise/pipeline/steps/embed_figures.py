from leastwise.figures.formats import Svgs
from leastwise.pipeline import receipts
from leastwise.pipeline.files import Outputs
from leastwise.report.document import Page, with_figures


def embed_figures(page: Page, figures: Svgs, outputs: Outputs) -> None:
    receipts.write_text(outputs["page"], with_figures(page, figures))
