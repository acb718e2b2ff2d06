from leastwise.pipeline import receipts
from leastwise.pipeline.files import Outputs
from leastwise.report.paper import paper_files
from leastwise.results.summary import Summary
from leastwise.settings import Wording
from leastwise.wording.names import Names


def tabulate(summary: Summary, wording: Wording, outputs: Outputs) -> None:
    for suffix, text in paper_files(Names(summary, wording)).items():
        receipts.write_text(outputs[suffix], text)
