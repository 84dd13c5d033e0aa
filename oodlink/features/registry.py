"""The feature blocks by name, and which of them a graph can have."""

from collections.abc import Sequence

from oodlink.features.attributes.columns import AttributeRolesBlock, AttributesBlock
from oodlink.features.block import FeatureBlock
from oodlink.features.direction import DirectionBlock
from oodlink.features.history.columns import HistoryBlock
from oodlink.features.history.replies import RepliesBlock
from oodlink.features.relations.columns import RelationsBlock
from oodlink.features.sides import SidesBlock
from oodlink.features.structure.columns import StructureBlock
from oodlink.features.weights import WeightsBlock
from oodlink.graph import Graph
from oodlink.utils.errors import InputError

# A new version of a block goes below the old one, which stays for the models that were saved.
BLOCKS: dict[str, type[FeatureBlock]] = {
    HistoryBlock.name: HistoryBlock,
    RepliesBlock.name: RepliesBlock,
    RelationsBlock.name: RelationsBlock,
    StructureBlock.name: StructureBlock,
    SidesBlock.name: SidesBlock,
    DirectionBlock.name: DirectionBlock,
    WeightsBlock.name: WeightsBlock,
    AttributesBlock.name: AttributesBlock,
    AttributeRolesBlock.name: AttributeRolesBlock,
}


def blocks_for(*graphs: Graph) -> list[str]:
    """The newest version of each kind of block that suits all of these graphs."""
    newest = {name.partition("/")[0]: block for name, block in BLOCKS.items()}
    return [block.name for block in newest.values() if all(map(block.suits, graphs))]


def prepare_blocks(names: Sequence[str], graph: Graph, device: str) -> list[FeatureBlock]:
    for name in names:
        if lacking := BLOCKS[name].lacking_in(graph):
            raise InputError(
                f"The model uses the features {name}, which need a graph with "
                f"{' and '.join(lacking)}. Give it such a graph, or fit a model to this one."
            )
    return [BLOCKS[name](graph, device) for name in names]
