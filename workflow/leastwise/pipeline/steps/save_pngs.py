from leastwise.figures.formats import Pngs
from leastwise.pipeline import receipts
from leastwise.pipeline.files import Outputs


def save_pngs(figures: Pngs, outputs: Outputs) -> None:
    receipts.write_beside(outputs["png"], {f"{name}.png": content for name, content in figures.items()})
