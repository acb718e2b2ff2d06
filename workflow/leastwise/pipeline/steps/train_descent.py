from leastwise.descent.training import Training, train_neuron
from leastwise.estimate.prepared import Prepared
from leastwise.pipeline import receipts
from leastwise.pipeline.files import Outputs
from leastwise.report.spreadsheets import as_csv
from leastwise.settings import Neuron


def train_descent(data: Prepared, neuron: Neuron) -> Training:
    return train_neuron(data.system, neuron.descent)


def export(training: Training, outputs: Outputs) -> None:
    receipts.write_text(outputs["descent"], as_csv(training.recorded_steps()))
