import math

import pytest
from hypothesis import given

from oodlink import InputError, build_model
from tests.graphs import MATRIX, PAPER_SBM, all_pairs, graphs, random_graph

DEFINITIONS = {
    "common-neighbors": lambda n, i, j: len(n[i] & n[j]),
    "dice": lambda n, i, j: 2 * len(n[i] & n[j]) / max(len(n[i]) + len(n[j]), 1),
    "jaccard": lambda n, i, j: len(n[i] & n[j]) / max(len(n[i] | n[j]), 1),
    "adamic-adar": lambda n, i, j: sum(1 / math.log(len(n[z])) for z in n[i] & n[j]),
    "resource-allocation": lambda n, i, j: sum(1 / len(n[z]) for z in n[i] & n[j]),
    "preferential-attachment": lambda n, i, j: len(n[i]) * len(n[j]),
    "paths-3": lambda n, i, j: sum(len({i, u, z, j}) == 4 for u in n[i] for z in n[u] & n[j]),
}


@pytest.mark.parametrize("name", DEFINITIONS)
@given(graph=graphs())
def test_a_heuristic_equals_its_definition(name, graph):
    neighbors = [set() for _ in range(graph.num_nodes)]
    for i, j in graph.edges.tolist():
        neighbors[i].add(j)
        neighbors[j].add(i)
    pairs = all_pairs(graph.num_nodes)
    expected = [DEFINITIONS[name](neighbors, i, j) for i, j in pairs.tolist()]
    assert build_model(name).score(graph, pairs) == pytest.approx(expected)


def test_the_oracle_gives_the_true_probability():
    graph, pairs, oracle = (
        PAPER_SBM.sample(20, 0),
        all_pairs(20),
        build_model("oracle", graphon=PAPER_SBM),
    )
    blocks = PAPER_SBM.block_of(graph.positions)
    assert oracle.score(graph, pairs).tolist() == [MATRIX[a][b] for a, b in blocks[pairs]]
    with pytest.raises(InputError, match="sampled from a graphon"):
        oracle.score(random_graph(20, 0.3), pairs)
