from leastwise.figures.formats import Pngs
from leastwise.figures.gallery import as_pngs
from leastwise.results.plots import Plots
from leastwise.results.summary import Summary
from leastwise.settings import Wording
from leastwise.wording.brand import project_brand
from leastwise.wording.names import Names


def draw_pngs(summary: Summary, plots: Plots, wording: Wording) -> Pngs:
    return as_pngs(summary, plots, Names(summary, wording), project_brand())
