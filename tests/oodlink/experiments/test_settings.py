import pytest
import torch

from oodlink.experiments.loading import EXPERIMENTS, as_toml, load_experiment
from oodlink.experiments.outcomes import best_on_validation
from tests.running import refusal, succeeds

FILE = 'experiment = "sbm"\nruns = 3\nseed = 4\n\n[data]\ntest_nodes = 2000\n'


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", [*sorted(set(EXPERIMENTS) - {"graph"}), "edges.csv"])
def test_printed_settings_load_again(tmp_path, name):
    (tmp_path / "again.toml").write_text(as_toml(load_experiment(name)))
    assert load_experiment("again.toml") == load_experiment(name)


def test_flags_beat_the_file_which_beats_the_preset(tmp_path):
    (tmp_path / "my study.toml").write_text(FILE)
    settings = load_experiment("my study.toml", {"runs": 7, "seed": None}, ["data.train_nodes=300"])
    assert (settings.name, settings.runs, settings.seed) == ("my-study", 7, 4)
    assert (settings.data.train_nodes, settings.data.test_nodes) == (300, 2000)
    assert settings.data.graphon.block_sizes == "exact"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    (tmp_path / "a.toml").write_text(FILE)
    clean = load_experiment("a.toml")
    (tmp_path / "a.toml").write_text(FILE, encoding, newline="\r\n")
    assert load_experiment("a.toml") == clean


def test_a_grid_spans_model_and_training_settings():
    grid = ["grid.gcn.width=[4, 8]", "grid.gcn.learning_rate=[0.1, 1]", "model.gcn.layers=2"]
    candidates = load_experiment("sbm", {}, grid).candidates("gcn")
    assert [(c.options, c.training.learning_rate) for c in candidates] == [
        ({"layers": 2, "width": width}, rate) for width in (4, 8) for rate in (0.1, 1.0)
    ]


def test_the_choice_is_by_validation_loss_and_then_auc():
    def choice(*pairs):
        return best_on_validation(
            [{"validation_loss": loss, "validation_auc": auc} for loss, auc in pairs]
        )

    assert choice((0.3, 0.99), (0.2, 0.9), (0.4, 0.8)) == 1
    assert choice((float("inf"), 0.7), (float("inf"), 0.8)) == 1


def test_identity_follows_what_changes_results_and_nothing_else():
    def identity(*assignments):
        settings = load_experiment("sbm", {}, assignments)
        return settings.identity(), settings.candidates("gcn")[0].identity()

    assert identity() == identity("runs=50", "workers=1", "out=elsewhere")
    for change in ("seed=1", "data.hidden_share=0.2", "training.patience=7", "model.gcn.width=3"):
        assert identity() != identity(change)


def test_an_argument_that_is_named_like_a_training_setting_has_its_own_identity(tmp_path):
    (tmp_path / "walk.py").write_text(
        "import oodlink\n"
        "class Walk(oodlink.LinkModel):\n"
        "    def __init__(self, max_steps: int = 1, rng: 'Unimported' = None): super().__init__()\n"
    )
    (tmp_path / "a.toml").write_text(
        'experiment = "sbm"\nmodels = ["walk.py:Walk"]\ngrid.Walk.max_steps = [1, 5]'
    )
    settings = load_experiment("a.toml")
    first, second = settings.candidates(settings.models[0])
    assert first.identity() != second.identity()
    assert load_experiment("a.toml", {"models": ["dice"]}).grid == {}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("sbn", "Did you mean 'sbm'"),
        ("missing.toml", "missing.toml cannot be read"),
        ("sbm --runs 0", "runs: Input should be greater than or equal to 1"),
        ("sbm --models graphsag", "Did you mean 'graphsage'"),
        ("sbm --models gcn,gcn", 'class Other(type(oodlink.build_model("gcn")))'),
        ("sbm --models nowhere.py:Mine", "does not exist"),
        ("sbm --device tpu", "device: Input should be"),
        ("sbm --set data.test_node=5", "Did you mean 'test_nodes'"),
        ("sbm --set training.learning_rate=-1", "learning_rate must be positive"),
        ("sbm --set model.gcn.width=wide", "model.gcn.width"),
        ("sbm --set grid.gcn.depth=[1,2]", "Unknown setting 'depth'"),
        ("sbm --set data.graphon.masses=[0.5,0.1,0.4]", 'negatives = "uniform"'),
        ("sbm --set data.train_nodes=10", "too few to split"),
        ("sbm --set data.test_nodes=5000000", "on 5,000,000 nodes"),
        ("sbm --workers 5000 --runs 5000", "workers do not fit in memory"),
        ("sbm --set grid.GCN.width=[2]", "Unknown model 'GCN'"),
        ("sbm --set data.test_nodes=3", "Give it more nodes"),
        ("convergence --set graphon.probabilities=[[1,0,0],[0,1,0],[0,0,1]]", "share neighbours"),
        ("sbm --splits nowhere", "not a saved split"),
        ("convergence --models gin", "no continuous limit"),
        ("convergence --set sizes=[32,64]", "fit_from"),
    ],
)
def test_what_cannot_run_is_refused_before_work_starts(tmp_path, arguments, cause):
    assert cause in refusal("experiment", *arguments.split())
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_a_missing_gpu_is_refused():
    assert "Use --device cpu" in refusal("experiment", "sbm", "--device", "cuda")


def test_a_model_that_fails_on_any_graph_is_refused_with_its_line(tmp_path):
    (tmp_path / "bad.py").write_text(
        "from oodlink import NodeModel\n"
        "class Bad(NodeModel):\n"
        "    def __init__(self): super().__init__(4)\n"
        "    def encode(self, graph, x): return x @ x\n"
    )
    assert "bad.py, line 4" in refusal("experiment", "sbm", "--models", "bad.py:Bad")


def test_a_dry_run_prints_settings_and_writes_nothing(tmp_path):
    assert "runs = 50" in succeeds("experiment", "sbm", "--runs", 50, "--dry-run").stdout
    assert list(tmp_path.iterdir()) == []
