import pkgutil

import pytest

import oodlink
from oodlink.data.graphons.smooth import rising_band
from oodlink.models.plugins import load_reference

RELEASED_PLACES = """
    assessment:evaluate continuous_limits:continuous_limit contract:check_model errors:InputError
    evaluation:measure graph:Graph graphons.function:FunctionGraphon graphons.sbm:SBM
    models.base:LinkModel negatives:sample_non_edges predictor:LinkPredictor runtime:Runtime
    readers.reading:read_graph splits:LinkTask storage.models:load_model storage.splits:load_split
    training:train training.settings:TrainingSettings
"""


@pytest.mark.parametrize("place", RELEASED_PLACES.split())
def test_a_public_name_is_still_where_the_first_release_had_it(place):
    assert pkgutil.resolve_name(f"oodlink.{place}") is getattr(oodlink, place.partition(":")[2])


def test_a_settings_file_of_the_first_release_finds_its_graphon():
    assert load_reference("oodlink.graphons.smooth:rising_band").value is rising_band


@pytest.mark.parametrize(
    "place",
    [
        "message_passing.base:MessageGraph",
        "reports.evaluation:Evaluation",
        "reports.predicted_links:Prediction",
    ],
)
def test_what_a_pickle_of_the_first_release_names_is_found(place):
    assert pkgutil.resolve_name(f"oodlink.{place}")
