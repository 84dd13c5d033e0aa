"""Graphs for tests."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import strategies as st

from oodlink import SBM, Graph
from oodlink.models.message_passing.dgl_import import dgl_problem

CASES = Path(__file__).parent / "cases"
MASSES = [0.45, 0.10, 0.45]
MATRIX = [[0.55, 0.05, 0.02], [0.05, 0.55, 0.05], [0.02, 0.05, 0.55]]
PAPER_SBM = SBM(MASSES, MATRIX)
EXACT_SBM = SBM(MASSES, MATRIX, exact_sizes=True)

needs_dgl = pytest.mark.skipif(bool(dgl_problem("cpu")), reason="needs DGL")
BACKENDS = [pytest.param("dgl", marks=needs_dgl), "torch"]


@st.composite
def graphs(draw, min_nodes=2, max_nodes=12):
    """From empty to complete, so that isolated nodes and separate components occur."""
    nodes = draw(st.integers(min_nodes, max_nodes))
    density = draw(st.sampled_from([0.3, 0.0, 0.1, 0.6, 1.0]))
    return random_graph(nodes, density, draw(st.integers(0, 999)))


def random_graph(nodes, density, seed=0):
    pairs = all_pairs(nodes)
    return Graph.from_edges(pairs[np.random.default_rng(seed).random(len(pairs)) < density], nodes)


def all_pairs(nodes):
    return np.stack(np.triu_indices(nodes, k=1), axis=1).astype(np.int32)


def adjacency(graph):
    matrix = np.zeros((graph.num_nodes,) * 2)
    matrix[tuple(graph.edges.T)] = 1
    return matrix + matrix.T


def as_set(pairs):
    return {(min(i, j), max(i, j)) for i, j in np.asarray(pairs).tolist()}


def clustered_graph(nodes, seed=0):
    """Sparse and full of triangles: each node links to some of those near it on a ring."""
    starts, steps = np.nonzero(np.random.default_rng(seed).random((nodes, 8)) < 0.6)
    edges = np.stack([starts, (starts + steps + 1) % nodes], axis=1)
    return Graph.from_edges(edges, nodes, names=[str(node) for node in range(nodes)])


def as_networkx(graph):
    import networkx

    return networkx.from_numpy_array(adjacency(graph))


def messages(nodes=60, days=40, per_day=40, seed=0):
    """A DataFrame of events: most repeat a recent pair, and the others stay within a group."""
    import pandas as pd

    rng, rows = np.random.default_rng(seed), []
    for time in np.sort(rng.integers(days * 86_400, size=days * per_day)):
        source = rng.integers(nodes // 3 + 2 * nodes * time // (3 * days * 86_400))
        pair = source, (source + 6 * rng.integers(1, 4)) % nodes
        if len(rows) > 50 and rng.random() < 0.6:
            pair = rows[-rng.integers(1, 50)][:2]
        rows.append((*pair, 1_704_067_200 + time))
    frame = pd.DataFrame(rows, columns=["source", "target", "time"])
    return frame.assign(**{end: "n" + frame[end].astype(str) for end in ("source", "target")})


@pytest.fixture
def short_training(monkeypatch):
    """A forecast trains several models, and a small stream needs a fraction of their steps."""
    from oodlink.learning.training import members

    short = [s._replace(steps=s.steps // 4, batch_size=128) for s in members._SCHEDULES]
    monkeypatch.setattr(members, "_SCHEDULES", short)


@st.composite
def typed_graphs(draw, max_nodes=8):
    """With pairs that have several links, and with symmetric relations."""
    from oodlink.graph.directed import with_arcs

    nodes, count = draw(st.integers(3, max_nodes)), draw(st.integers(1, 3))
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    rows = rng.integers([nodes, nodes, count], size=(draw(st.integers(1, 4)) * nodes, 3))
    rows = np.vstack([rows, [[0, 1, k] for k in range(count)]]).astype(np.int32)
    names, is_symmetric = tuple("abc"[:count]), rng.random(count) < 0.3
    return with_arcs(Graph.from_edges(rows[:, :2], nodes), rows, names, is_symmetric)


def all_links(graph):
    """Every `source, target, relation` of two different nodes."""
    rows = np.argwhere(np.ones((graph.num_nodes, graph.num_nodes, graph.arcs.num_relations)))
    return rows[rows[:, 0] != rows[:, 1]].astype(np.int32)


def drug_triples(drugs=90, seed=0, words=("binds", "causes", "treats", "resembles")):
    """A drug mostly treats the diseases that its genes cause, and resembles some with its genes."""
    rng, (binds, causes, treats, resembles) = np.random.default_rng(seed), words
    genes, triples, users = drugs // 2, set(), {}
    diseases = rng.integers(drugs // 4, size=genes)
    triples |= {(f"gene{gene}", causes, f"disease{own}") for gene, own in enumerate(diseases)}
    for drug in (f"drug{k}" for k in range(drugs)):
        for gene in rng.choice(genes, 2, replace=False):
            triples.add((drug, binds, f"gene{gene}"))
            if rng.random() < 0.9:
                triples.add((drug, treats, f"disease{diseases[gene]}"))
            if gene in users and rng.random() < 0.5:
                triples |= {(drug, resembles, users[gene]), (users[gene], resembles, drug)}
            users[gene] = drug
    return sorted(triples)


def write_rows(path, rows, header=None, separator=","):
    path.write_text("".join(separator.join(map(str, row)) + "\n" for row in [header, *rows] if row))
    return path


TOPICS = "bayesian networks", "protein folding", "graph drawing", "speech synthesis", "robot arms"


def campus(students=240, seed=0):
    """Edges and a node table. Students know others of their dorm, and most those of their year."""
    import pandas as pd

    rng, nodes = np.random.default_rng(seed), np.arange(students)
    dorms, years = nodes % (students // 20), rng.integers(3, size=students)
    table = pd.DataFrame(
        {
            "id": [f"s{node}" for node in nodes],
            "dorm": [f"hall {dorm}" for dorm in dorms],
            "year": np.array(["first", "second", "third"])[years],
            "thesis": [
                f"A study of {TOPICS[dorm % 5]} in part {n % 7}" for n, dorm in enumerate(dorms)
            ],
            "shoe": rng.choice(["red", "blue", "green"], students),
        }
    )
    pairs = all_pairs(students)
    chances = np.equal(*dorms[pairs.T]) * np.where(np.equal(*years[pairs.T]), 0.55, 0.04) + 0.002
    ends = table["id"].to_numpy()[pairs[rng.random(len(pairs)) < chances]]
    return pd.DataFrame(ends, columns=["source", "target"]), table


@pytest.fixture(scope="module")
def brief_training():
    """For tests of what surrounds training, on graphs whose pattern is learnt in a few steps."""
    from oodlink.learning.training import TrainingSettings, members, on_queries, on_tasks

    with pytest.MonkeyPatch.context() as patch:
        short = [s._replace(steps=s.steps // 4, batch_size=128) for s in members._SCHEDULES]
        patch.setattr(members, "_SCHEDULES", short)
        patch.setattr(on_queries, "SCHEDULE", on_queries.SCHEDULE._replace(steps=100))
        brief = TrainingSettings(max_steps=80, batch_size=256, restarts=0)
        patch.setattr(on_tasks, "suited_to", lambda kind, settings: brief)
        yield
