"""The paper's published results, to show beside the experiments that reproduce them."""

import tomllib
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

from oodlink.experiments.loading import load_experiment
from oodlink.experiments.settings import Comparison, LinkExperiment

# Percentages by scenario, model and metric.
Published = Mapping[tuple[str, str, str], float]

# How a model is trained on the data, and which copy of the files was read.
_NOT_PROTOCOL = ("folds", "files")


def published_figures(experiment: LinkExperiment) -> Published:
    """The published results for this experiment, or none if its data is not the paper's."""
    if not isinstance(experiment, Comparison):
        return {}
    source = experiment.data.source(0)
    papers = tomllib.loads(files(__package__).joinpath("published.toml").read_text("utf-8"))
    for name, scenarios in papers.items():
        preset = load_experiment(name)
        assert isinstance(preset, Comparison)
        if _protocol(source) == _protocol(preset.data.model_dump(mode="json", exclude_none=True)):
            return {
                (scenario, model, metric): value
                for scenario, table in scenarios.items()
                for model, values in table.items()
                if model in experiment.labels
                for metric, value in zip(table["metrics"], values, strict=True)
            }
    return {}


def _protocol(source: Any) -> Any:
    if not isinstance(source, dict):
        return None
    return {key: value for key, value in source.items() if key not in _NOT_PROTOCOL}
