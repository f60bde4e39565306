"""Sets up the value calculation that all algorithms share."""

from miner.algorithms.protocol import AlgorithmInput
from miner.analysis.values.calculator import ValueCalculator


def create_value_calculator(inputs: AlgorithmInput) -> ValueCalculator | None:
    """Return a calculator if the parameters request values. Raise if the data has none."""
    if not inputs.parameters.has_values:
        return None
    with inputs.context.time_phase("values"):
        return ValueCalculator(inputs.transactions, inputs.context)
