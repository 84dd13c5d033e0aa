import copy
import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.validation import check_is_fitted

from oodlink import (
    InputError,
    LinkPredictor,
    OodlinkError,
    OodlinkWarning,
    build_model,
    evaluate,
    measure,
    read_graph,
)
from oodlink.data.protocols.own_graph import Protocol
from tests.graphs import clustered_graph, random_graph


@pytest.fixture(scope="module")
def fitted():
    return LinkPredictor().fit(clustered_graph(300))


def test_a_fitted_model_scores_another_graph_by_its_names(fitted):
    other = nx.relabel_nodes(nx.ring_of_cliques(30, 6), lambda node: f"gene {node}")
    other.remove_edge("gene 2", "gene 3")
    near, far = fitted.decision_function([("gene 2", "gene 3"), ("gene 2", "gene 92")], other)
    assert near > 0 > far


def test_saving_and_loading_changes_no_score(fitted, tmp_path):
    fitted.save(tmp_path / "model")
    loaded, pairs = LinkPredictor.load(tmp_path / "model"), [(0, 150), (7, 3)]
    assert np.array_equal(
        loaded.decision_function(pairs, fitted.graph_), fitted.decision_function(pairs)
    )
    with pytest.raises(InputError, match="holds no graph"):
        loaded.decision_function(pairs)


def test_it_has_scikit_learns_manners(fitted):
    twin = clone(fitted).set_params(model="dice", sample=0.5)
    with pytest.raises(InputError, match="not fitted"):
        twin.decision_function([(0, 1)])
    with pytest.raises(NotFittedError):
        check_is_fitted(twin)
    assert twin.fit(fitted.graph_, None).trained_on_.num_nodes == 150
    check_is_fitted(twin)
    assert pickle.loads(pickle.dumps(twin)).get_params() == twin.get_params()
    with pytest.raises(InputError, match="y must be None"):
        twin.fit(fitted.graph_, [0, 1])


def test_it_can_end_a_pipeline():
    pipeline = make_pipeline(FunctionTransformer(list), LinkPredictor("common-neighbors"))
    pipeline.fit(nx.karate_club_graph().edges)
    assert pipeline.decision_function(iter([(0, 33), (16, 25)])).tolist() == [4, 0]


@pytest.mark.parametrize("label", [int, str, lambda node: (node // 6, node % 6)])
def test_labelled_links_can_be_added_to_the_callers_graph(label):
    club = nx.relabel_nodes(nx.karate_club_graph(), label)
    found = LinkPredictor("dice").fit(club).predict_links(top=10, self_check=False)
    club.add_edges_from(found.labelled_links[["source", "target"]].itertuples(index=False))
    assert (len(club), club.size()) == (34, 88)
    assert all(isinstance(name, str) for name in found.links["source"])


@pytest.mark.parametrize("container", [list, iter, np.array, pd.Series, pd.DataFrame])
def test_labels_that_were_given_as_text_stay_text(container):
    edges = [(str(i), str(j)) for i, j in nx.karate_club_graph().edges]
    found = LinkPredictor("dice").fit(container(edges)).predict_links(top=3, self_check=False)
    assert found.labelled_links.equals(found.links)


def test_nodes_can_be_one_name_or_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    club = nx.relabel_nodes(nx.karate_club_graph(), {0: "Mr Hi"})
    predictor = LinkPredictor("dice").fit(club)

    def sources(nodes):
        return set(predictor.predict_links(top=3, nodes=nodes, self_check=False).links["source"])

    (tmp_path / "list.txt").write_text("5\n")
    assert (sources("Mr Hi"), sources(33), sources("list.txt")) == ({"Mr Hi"}, {"33"}, {"5"})
    with pytest.raises(InputError, match=r"neither a node.*Mr Hi"):
        sources("Mr Ho")
    with pytest.raises(InputError, match=r"no such file.*list.txt"):
        sources("lisst.txt")


@pytest.mark.parametrize(("progress", "shown"), [(True, "Searching"), (False, None), (None, None)])
def test_progress_goes_to_stderr_when_asked_for(progress, shown, capsys):
    LinkPredictor("dice", progress=progress).fit(clustered_graph(40)).predict_links(top=3)
    out, err = capsys.readouterr()
    assert out == ""
    assert shown in err if shown else err == ""


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"model": "oracle"}, "known graphon"),
        ({"sample": 10}, "share of the nodes"),
        ({"sampler": "wlak"}, "'walk'"),
        ({"model": None}, "model must be"),
        ({"split": None}, "split must be a name"),
        ({"seed": 1.5}, "seed must be a whole number"),
        ({"device": 0}, "device must be"),
        ({"threads": 0}, "threads must be"),
    ],
)
def test_a_bad_setting_is_refused_at_once(settings, cause):
    with pytest.raises(InputError, match=cause):
        LinkPredictor(**settings)


def test_a_wrong_argument_to_a_method_is_named(fitted, tmp_path):
    found = LinkPredictor("dice").fit(clustered_graph(40)).predict_links(top=1, self_check=False)
    for cause, call in {
        "search must be": lambda: fitted.predict_links(top=1, search=None),
        "self_check must be": lambda: fitted.predict_links(top=1, self_check="no"),
        "folder must be a path, but got None": lambda: fitted.save(None),
        "folder must be a path, but got 3": lambda: LinkPredictor.load(3),
        "rows must be": lambda: found.head("all"),
        "path must be": lambda: found.write(None),
        "is a folder": lambda: found.write_report(tmp_path),
    }.items():
        with pytest.raises(InputError, match=cause):
            call()


@pytest.mark.parametrize(
    "wrong",
    [
        {"models": [None]},
        {"metrics": 3},
        {"runs": 2.5},
        {"hidden_share": "0.1"},
        {"progress": True},
    ],
)
def test_evaluate_names_a_wrong_argument_before_it_reads(wrong):
    with pytest.raises(InputError, match=f"{next(iter(wrong))} must be"):
        evaluate("nowhere.csv", **wrong)


def test_one_model_and_one_metric_need_no_list():
    found = evaluate(clustered_graph(300), "dice", metrics="mcc", sample=1, runs=1)
    assert set(found.results["metric"]) == {"mcc", "auc", "mrr"}
    assert found.outcome == "use-heuristic"


def test_a_nan_score_is_never_returned(fitted):
    broken = copy.deepcopy(fitted)
    *_, output_bias = broken.model_.members.parameters()
    output_bias.data.fill_(np.nan)
    with pytest.raises(OodlinkError, match="1 pairs as NaN"):
        broken.decision_function([(0, 150)])


def test_a_random_graph_has_no_signal():
    with pytest.warns(OodlinkWarning, match="too small to train on"):
        found = evaluate(random_graph(100, 0.1), ["dice", "paths-3"], runs=4)
    assert found.as_dict()["outcome"] == "no-signal"
    assert "Do not trust" in str(found)


@pytest.mark.slow
def test_trained_on_caltech_it_beats_resource_allocation_on_mit(public_data):
    folder = public_data("facebook100")
    small = LinkPredictor().fit(folder / "socfb-Caltech36.mtx")
    test = Protocol(sample=1).splits(read_graph(folder / "MIT8.net"), 0)["whole"].tests["whole"]
    ours, theirs = (
        measure(m, test)["hits_at_50"] for m in (small.model_, build_model("resource-allocation"))
    )
    assert ours > theirs
