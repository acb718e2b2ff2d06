import pyarrow.parquet

from leastwise.answers.residuals import residual_table
from leastwise.estimate.fit import Fit, fit_system
from leastwise.estimate.prepared import Prepared
from leastwise.pipeline import receipts
from leastwise.pipeline.files import Outputs
from leastwise.settings import Inference


def fit_ols(data: Prepared, inference: Inference) -> Fit:
    return fit_system(data.system, inference)


def export(fit: Fit, outputs: Outputs) -> None:
    with receipts.writing(outputs["residuals"]) as path:
        # Residuals are noise, which neither packs nor repeats.
        pyarrow.parquet.write_table(residual_table(fit), path, compression="none", use_dictionary=False)
