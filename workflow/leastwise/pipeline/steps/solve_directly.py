from leastwise.estimate.prepared import Prepared
from leastwise.estimate.routes import Routes, direct_routes


def solve_directly(data: Prepared) -> Routes:
    return direct_routes(data.system)
