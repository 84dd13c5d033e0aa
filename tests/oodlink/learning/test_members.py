import copy

import numpy as np
import pytest
import torch

from oodlink.learning.training import members
from oodlink.learning.training.members import Members, Schedule
from oodlink.models.lookalike.model import Lookalike
from oodlink.utils.threads import thread_limit


def trained(model, rows, schedule):
    """The weights, and each row's score by the member that left it out."""
    model, rng = copy.deepcopy(model), np.random.default_rng(0)
    is_link = (rows[:, 0] + rows[:, 20] * rows[:, 34] > 3).numpy()
    group = Members(model, rows, np.arange(len(rows)), rng)
    group.descend(is_link, rng.uniform(0.5, 2, len(rows)), rng.normal(size=len(rows)), schedule)
    scores = group.store()
    return torch.nn.utils.parameters_to_vector(model.parameters()).detach().numpy(), scores


@pytest.mark.parametrize(("width", "count"), [(64, 4), (7, 3)])
def test_the_compiled_steps_are_those_of_torch_on_any_number_of_threads(width, count, monkeypatch):
    torch.manual_seed(0)
    model, rows = Lookalike(width, count), 1 + 2 * torch.randn(900, 43)
    model.train().inputs(rows)
    # torch draws the same numbers in one call as in several only for a multiple of 16.
    schedule = Schedule(steps=25, batch_size=176, decay_links=300, jitter=0.1)
    monkeypatch.setattr(members, "_STEPS_AT_ONCE", 10)
    weights, scores = trained(model, rows, schedule)
    with thread_limit(1):
        assert (trained(model, rows, schedule)[0] == weights).all()

    monkeypatch.setattr(members, "suits_a_kernel", lambda *tensors: False)
    expected, expected_scores = trained(model, rows, schedule)
    assert weights == pytest.approx(expected, abs=2e-4)
    assert scores == pytest.approx(expected_scores, abs=2e-3)
    assert np.abs(scores - trained(model, rows, schedule._replace(steps=1))[1]).max() > 0.3
