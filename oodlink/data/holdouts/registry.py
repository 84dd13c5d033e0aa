"""The holdouts, by the names that `--split` takes."""

from oodlink.data.holdouts import whole_nodes
from oodlink.data.holdouts.base import Holdout, TooSmallError
from oodlink.data.holdouts.newest_links import NewestLinks
from oodlink.data.holdouts.random_links import RandomLinks
from oodlink.graph import Graph
from oodlink.utils.errors import InputError, require_known

RANDOM, BY_TIME = RandomLinks(), NewestLinks()
HOLDOUTS: dict[str, Holdout] = {holdout.name: holdout for holdout in (RANDOM, BY_TIME)}


def holdout_named(split: str) -> Holdout:
    if split == whole_nodes.NAME:
        raise InputError(
            "--split nodes is for `evaluate`. A model that is fitted with --attributes is ready "
            "for new nodes, so leave it out."
        )
    require_known("split", split, HOLDOUTS)
    return HOLDOUTS[split]


def usable_or_random(holdout: Holdout, graph: Graph) -> Holdout:
    """Whoever gets another holdout than they asked for has to tell the user."""
    if holdout is RANDOM or holdout.lack_of(graph):
        return RANDOM
    try:
        holdout.hide_for_gate(graph)
    except TooSmallError:
        return RANDOM
    return holdout
