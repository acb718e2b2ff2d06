import pyarrow.parquet

from leastwise.answers.residuals import residual_table
from leastwise.estimate.fit import Fit
from leastwise.pipeline import receipts
from leastwise.pipeline.files import Outputs


def save_residuals(fit: Fit, outputs: Outputs) -> None:
    with receipts.writing(outputs["residuals"]) as path:
        # Residuals are noise, which neither packs nor repeats.
        pyarrow.parquet.write_table(
            residual_table(fit), path, compression="none", use_dictionary=False, write_statistics=False
        )
