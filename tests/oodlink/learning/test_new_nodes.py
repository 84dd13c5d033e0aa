"""Choosing attributes, hiding whole nodes, and evaluating on them."""

from dataclasses import replace

import numpy as np
import pytest

from oodlink import InputError, LinkPredictor, build_model, evaluate, measure, read_graph
from oodlink.data.holdouts.whole_nodes import hide_nodes, new_node_test, rival_links
from oodlink.graph.links import are_known, keys_of, kinds_of
from oodlink.learning.attribute_choice import useful_columns
from oodlink.learning.fitting import Fitting
from oodlink.learning.new_node_examples import new_node_folds
from oodlink.models.attribute_use import weights_in
from tests.graphs import all_links, all_pairs, brief_training, campus, drug_triples  # noqa: F401

pytestmark = pytest.mark.usefixtures("brief_training")
EDGES, TABLE = campus()
GRAPH = read_graph(EDGES, attributes=TABLE)


def with_numbers(graph, seed=0):
    import pandas as pd

    numbers = np.random.default_rng(seed).normal(size=(graph.num_nodes, 20))
    table = pd.DataFrame(numbers, graph.names).add_prefix("f").rename_axis("id")
    return read_graph(graph, attributes=table)


KINDS = {
    "plain": GRAPH,
    "typed": with_numbers(read_graph(drug_triples(), format="triples")),
    "two-sided": with_numbers(
        read_graph([(i, j) for i, k, j in drug_triples() if k == "binds"], bipartite=True)
    ),
}


def test_the_columns_that_shape_the_links_are_chosen_and_no_others():
    chosen = list(weights_in(useful_columns(GRAPH, 0)))
    assert chosen[0] == "dorm"
    assert set(chosen) == {"dorm", "year", "thesis"}


def test_a_column_that_foretells_only_popularity_is_chosen():
    import pandas as pd

    rng = np.random.default_rng(0)
    fame = rng.pareto(2, 400) + 1
    graph = read_graph(rng.choice(400, (3000, 2), p=fame / fame.sum()))
    table = pd.DataFrame({"id": range(400), "fame": fame, "height": rng.normal(size=400)})
    assert list(weights_in(useful_columns(read_graph(graph, attributes=table), 0))) == ["fame"]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("kind", KINDS)
def test_noise_is_never_chosen(kind, seed):
    graph = with_numbers(replace(KINDS[kind], attributes=None), seed)
    assert weights_in(useful_columns(graph, seed)) == {}


@pytest.mark.parametrize("graph", KINDS.values(), ids=KINDS)
def test_the_weighted_pairs_stand_for_all_pairs_of_the_hidden_nodes(graph):
    every = all_pairs(graph.num_nodes) if graph.arcs is None else all_links(graph)
    if graph.arcs is not None:
        every = every[graph.arcs.keep_to_kinds(every)]
    elif graph.sides is not None:
        every = every[np.not_equal(*graph.sides[every.T])]
    every = every[(graph.degrees[every[:, :2]] > 0).all(axis=1)]
    pairs = len(np.unique(keys_of(graph, every)))
    folds = list(new_node_folds(graph, np.random.default_rng(0)))
    for fold in folds:
        assert np.array_equal(are_known(graph, fold.pairs), fold.is_link)
        assert (fold.graph.degrees[fold.pairs[:, :2]] == 0).any(axis=1).all()
    # A pair is in the folds of both its ends, unless that is one fold.
    assert sum(fold.weights.sum() for fold in folds) == pytest.approx(1.9 * pairs, rel=0.05)


@pytest.mark.parametrize("graph", KINDS.values(), ids=KINDS)
def test_each_negative_keeps_a_new_end_and_the_kinds(graph):
    hidden = hide_nodes(graph, 0.1, rng := np.random.default_rng(0))
    negatives = rival_links(graph, hidden, hidden.positives, rng)
    assert not hidden.observed.degrees[hidden.nodes].any()
    assert np.isin(negatives[:, :2], hidden.nodes).any(axis=1).all()
    assert not are_known(graph, negatives).any()
    kinds = [
        np.sort(kinds_of(graph)[links[:, :2]], axis=0) for links in (negatives, hidden.positives)
    ]
    assert np.array_equal(*kinds)


def test_evaluate_shows_what_attributes_add_for_new_nodes():
    found = evaluate(GRAPH, split="nodes", sample=1, runs=1, hidden_share=0.2)
    auc = found.results.query("metric == 'auc'").set_index("model")["value"]
    assert auc["lookalike"] > 0.88
    assert max(auc["lookalike-no-attributes"], auc["popularity"]) < 0.65 < auc["attribute-cosine"]
    assert "links of new nodes" in str(found)


@pytest.mark.parametrize("name", ["graphsage", "node-gmpnn", "pairwise-fixed", "pairwise-learned"])
def test_the_papers_models_take_attributes_as_signals(name, tmp_path):
    test = new_node_test(GRAPH, 0.1, 1000, np.random.default_rng(0))
    predictor = LinkPredictor(name).fit(test.graph)
    assert predictor.model_.options.get("signals") or predictor.model_.options["attributes"]
    if name.startswith("pairwise"):
        assert measure(predictor.model_, test, ["auc"])["auc"] > 0.8
    predictor.save(tmp_path / "model")
    loaded = LinkPredictor.load(tmp_path / "model").model_
    scores = loaded.score(test.graph, test.pairs)
    assert np.array_equal(scores, predictor.model_.score(test.graph, test.pairs))
    other = read_graph(EDGES, attributes=TABLE.assign(id=TABLE["id"][::-1].to_numpy()))
    assert not np.allclose(
        scores, loaded.score(replace(test.graph, attributes=other.attributes), test.pairs)
    )


def test_training_leaves_the_given_model_as_it_was():
    model = build_model("graphsage")
    assert Fitting().trained(model, GRAPH).signals > 0 == model.signals


def test_a_split_by_nodes_is_refused_where_it_means_nothing():
    with pytest.raises(InputError, match="is for `evaluate`"):
        LinkPredictor(split="nodes")
    with pytest.raises(InputError, match="Leave out --negatives"):
        evaluate(GRAPH, split="nodes", negatives="hard")


def test_a_kind_that_the_relations_tell_already_is_not_chosen():
    import pandas as pd

    graph = read_graph(drug_triples(300), format="triples")
    table = pd.DataFrame({"id": graph.names, "kind": [name[:2] for name in graph.names]})
    assert weights_in(useful_columns(read_graph(graph, attributes=table), 0)) == {}
