"""Selects the algorithm for a run."""

from collections.abc import Callable

from miner.algorithms.item_pairs import ItemPairAlgorithm
from miner.algorithms.itemsets import ItemsetAlgorithm
from miner.algorithms.prediction import PredictionAlgorithm
from miner.algorithms.protocol import Algorithm, AlgorithmInput

# By the name in `DIRECT_SEARCH_PARAMETERS`.
_ALGORITHMS: dict[str, Callable[[AlgorithmInput], Algorithm]] = {
    "predict": PredictionAlgorithm,
    "per_item": ItemPairAlgorithm,
}


def create_algorithm(inputs: AlgorithmInput) -> Algorithm:
    search = inputs.parameters.direct_search
    return _ALGORITHMS[search](inputs) if search else ItemsetAlgorithm(inputs)
