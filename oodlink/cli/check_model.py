"""`oodlink check-model`: tests that a model keeps the rules that every link predictor must."""

from typing import Annotated

from typer import Argument

from oodlink.cli.options import Device


def check_model(
    model: Annotated[
        str, Argument(metavar="MODEL", help="A built-in model's name, or my_file.py:MyModel.")
    ],
    device: Device = None,
) -> None:
    """Test that a model's scores are symmetric, repeatable, and independent of node ids."""
    from oodlink.experiments.model_configs import ModelConfig
    from oodlink.learning import contract
    from oodlink.learning.training import TrainingSettings
    from oodlink.models.runtime import Runtime

    candidate = ModelConfig(reference=model, options={}, training=TrainingSettings())
    # A name that is wrong is bad input, not a broken rule.
    candidate.build(contract.CONTRACT_SBM)
    runtime = Runtime.choose(device or "auto")
    for rule in contract.check_model(lambda: candidate.build(contract.CONTRACT_SBM), runtime):
        print(f"ok  {rule}")
