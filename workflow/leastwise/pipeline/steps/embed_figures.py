from leastwise.figures.formats import Svgs
from leastwise.pipeline import receipts
from leastwise.pipeline.files import Outputs
from leastwise.report.document import Finished, Page, with_figures


def embed_figures(page: Page, figures: Svgs) -> Finished:
    return Finished(with_figures(page, figures).encode())


def export(document: Finished, outputs: Outputs) -> None:
    receipts.write_bytes(outputs["page"], document.content)
