"""The built-in models by name."""

from oodlink.errors import require_known
from oodlink.models import heuristics
from oodlink.models.base import LinkModel
from oodlink.models.node.gat import GAT
from oodlink.models.node.gcn import GCN
from oodlink.models.node.gin import GIN
from oodlink.models.node.gmpnn import NodeGMPNN
from oodlink.models.node.graphsage import GraphSAGE
from oodlink.models.oracle import Oracle
from oodlink.models.pairwise.fixed import PairwiseFixed
from oodlink.models.pairwise.learned import PairwiseLearned

MODELS: dict[str, type[LinkModel]] = {
    "graphsage": GraphSAGE,
    "gcn": GCN,
    "gat": GAT,
    "gin": GIN,
    "node-gmpnn": NodeGMPNN,
    "pairwise-fixed": PairwiseFixed,
    "pairwise-learned": PairwiseLearned,
    "oracle": Oracle,
    "common-neighbors": heuristics.CommonNeighbors,
    "dice": heuristics.Dice,
    "jaccard": heuristics.Jaccard,
    "adamic-adar": heuristics.AdamicAdar,
    "resource-allocation": heuristics.ResourceAllocation,
    "preferential-attachment": heuristics.PreferentialAttachment,
    "paths-3": heuristics.PathsOfThree,
}


def model_class(name: str) -> type[LinkModel]:
    require_known("model", name, MODELS)
    return MODELS[name]
