"""The page for a prediction: its links with their evidence, and how far to trust them."""

import base64
import re
import zlib
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np

from oodlink.features.attributes.reasons import NAMED_VOTERS
from oodlink.features.history.past import Past
from oodlink.features.relations.paths import rule_paths
from oodlink.features.structure.evidence import Basis, Facts, PairEvidence
from oodlink.graph import Graph, is_of_senders, window_of
from oodlink.graph.graph import count_nodes
from oodlink.graph.labels import Labels, display_name_of, name_of, printable, shortened
from oodlink.graph.links import as_links, first_rows
from oodlink.io.writers.text_table import Table
from oodlink.models.base import LinkModel
from oodlink.prediction.findings import SelfCheck
from oodlink.prediction.reasons import Reasons, attribute_votes
from oodlink.prediction.self_check_charts import self_check_charts
from oodlink.reports.drawing import Chart
from oodlink.reports.pages import render_page
from oodlink.utils.wording import amount, probability_text
from oodlink.version import __version__

MAX_ROWS = 2000
_LONGEST_NAME, _WINDOWS_DRAWN = 300, 12
_MOST_HASHED_NODES, _ACCENTS = 250_000, re.compile("[\u0300-\u036f]")
_WITNESSES = "alike", "shared", "paths"


class Check(NamedTuple):
    """The part of the page that says how far to trust the rows: a self-check, or backtests.

    Attributes:
        figures: Numbers for the top of the page, each with its meaning.
    """

    title: str
    figures: list[tuple[str, str]]
    table: Table | None = None
    charts: Sequence[Chart] = ()
    by_relation: Table | None = None


def prediction_page(
    *,
    title: str,
    model: LinkModel,
    graph: Graph,
    pairs: np.ndarray,
    probabilities: np.ndarray,
    notes: Sequence[str],
    check: Check,
    check_notes: Sequence[str],
    has_signal: bool,
    cleaning: Sequence[str],
    warnings: Sequence[str],
) -> str:
    """Self-contained HTML, with the first `MAX_ROWS` of the `pairs`.

    Args:
        notes: What was searched, with which model, and what the probabilities assume.
        check_notes: The check's verdict, or why there is none.
        cleaning: What the reader made of the file.
    """
    data = drawn_links(model, graph, pairs[:MAX_ROWS], probabilities[:MAX_ROWS])
    return render_page(
        "prediction.html",
        heading=printable(title),
        warnings=warnings,
        notes=notes,
        figures=[_links_figure(graph, pairs), *check.figures],
        has_signal=has_signal,
        check_notes=check_notes,
        check=check,
        windows=_WINDOWS_DRAWN if window_of(graph) else 0,
        cleaning=cleaning,
        total=len(pairs),
        is_context=data["isContext"],
        drawn={kind: any(kind in link for link in data["links"]) for kind in (*_WITNESSES, "rule")},
        has_names=graph.display_names is not None,
        has_relations=bool(graph.arcs and graph.arcs.relations),
        data=data,
        name_hashes=_name_hashes(graph),
        command="forecast" if window_of(graph) else "predict",
        version=__version__,
    )


def _links_figure(graph: Graph, pairs: np.ndarray) -> tuple[str, str]:
    count = len(first_rows(graph, as_links(graph, pairs)))
    repeats = f", in {len(pairs):,} rows, since some are listed for both ends"
    return f"{count:,}", f"link{'s' * (count != 1)} predicted{repeats * (count < len(pairs))}"


def _name_hashes(graph: Graph) -> str | None:
    """For the search to tell a node without rows from one that does not exist.

    A page is passed around, so it gets only a CRC-32 of each name, folded as its script folds text.
    """
    if (count := count_nodes(graph)) > _MOST_HASHED_NODES:
        return None
    ids = range(count) if graph.names is None else graph.names
    readable = () if graph.display_names is None else filter(None, graph.display_names)
    folded = (
        _ACCENTS.sub("", normalize("NFD", str(name))).lower() for name in chain(ids, readable)
    )
    hashes = np.unique([zlib.crc32(name.encode(errors="replace")) for name in folded])
    return base64.b64encode(hashes.astype("<u4").tobytes()).decode()


def drawn_links(
    model: LinkModel, graph: Graph, pairs: np.ndarray, probabilities: np.ndarray
) -> dict[str, Any]:
    """What a page's script needs to list these links, and to draw their evidence."""
    shown = as_links(graph, pairs)
    reasons = Reasons(model, graph, shown)
    ends, stated = shown[:, :2].tolist(), probabilities.tolist()
    links = [
        {"ends": own, "probability": round(p, 4), "stated": probability_text(p), "reason": reason}
        | evidence
        for own, p, reason, evidence in zip(
            ends, stated, reasons, _evidence(graph, reasons.basis, shown), strict=True
        )
    ]
    for link, (end, _, linked) in zip(links, attribute_votes(model, graph, shown), strict=True):
        # They take the place of look-alikes by links, where a pair has nothing else to show there.
        if linked and link.keys().isdisjoint(["alike", "paths", "rule"]) and not window_of(graph):
            rows = [[node] for node in linked[:NAMED_VOTERS]]
            link["alike"] = {"count": len(linked), "rows": rows, "like": end}
    if window_of(graph):
        counts = Past(graph).counts_by_window(shown, _WINDOWS_DRAWN)
        links = [link | {"events": own} for link, own in zip(links, counts, strict=True)]
    return {
        "nodes": _nodes(graph, links),
        "links": links,
        "showsDegrees": reasons.basis not in (Basis.SHARED, Basis.PATHS),
        "isContext": reasons.basis is Basis.CONTEXT,
    }


def self_check_section(check: SelfCheck | None, probabilities: np.ndarray) -> Check:
    """`probabilities` has each predicted link once."""
    figures = [(amount(float(probabilities.sum())), "expected to be real, by their probabilities")]
    if check is None:
        return Check("Self-check", figures)
    if check.rows:
        hits = next(iter(check.hits.values()))
        figures.append((f"{hits:,} of {check.rows:,}", "rows in the self-check were hidden links"))
    return Check(
        "Self-check", figures, _check_table(check), self_check_charts(check), _relation_table(check)
    )


def _relation_table(check: SelfCheck) -> Table | None:
    rows = [
        [shortened(printable(name)), *(f"{n:,}" for n in own[:3]), amount(own.stated_hits)]
        for name, own in check.by_relation.items()
        if own.rows
    ]
    header = ["relation", "hidden links", "rows", "hits", "promised"]
    return Table("By relation", header, rows) if rows else None


def _check_table(check: SelfCheck) -> Table:
    def row(name: str, hits: float, text: str) -> list[str]:
        return [
            shortened(printable(name), 40),
            text,
            _percent(hits / check.rows) if check.rows else "undefined",
        ]

    return Table(
        f"Hidden links among {check.rows:,} rows",
        ["method", "hits", "precision"],
        [
            *(row(name, hits, f"{hits:,}") for name, hits in check.hits.items()),
            row("expected by chance", check.chance_hits, amount(check.chance_hits)),
            row("expected from the probabilities", check.stated_hits, amount(check.stated_hits)),
        ],
    )


def _percent(share: float) -> str:
    return "< 0.1 %" if 0 < share < 0.001 else f"{100 * share:.1f} %"


def _evidence(graph: Graph, basis: Basis, links: np.ndarray) -> Iterator[dict[str, Any]]:
    """What the drawing of each link shows. An arrow points forth (1), back (-1) or neither way."""
    if (arcs := graph.arcs) is None:
        for facts in PairEvidence(basis, graph, links).facts():
            yield _witnesses(facts) | ({"arrow": ["", 1]} if is_of_senders(graph) else {})
        return

    def arrow(role: int) -> list[Any]:
        way = 0 if arcs.is_symmetric[role // 2] else 1 - 2 * (role % 2)
        return [shortened(printable(arcs.name_of(role // 2)), _LONGEST_NAME), way]

    for relation, paths in zip(links[:, 2].tolist(), rule_paths(graph, links), strict=True):
        rules = [
            {"inner": path.nodes[1:-1], "arrows": list(map(arrow, path.roles))} for path in paths
        ]
        yield {"arrow": arrow(2 * relation)} | ({"rule": rules[0]} if rules else {})


def _witnesses(facts: Facts) -> dict[str, Any]:
    link: dict[str, Any] = {}
    if facts.shared:
        link["shared"] = {"count": facts.shared, "rows": [[z] for z in facts.shared_nodes]}
    if facts.linked:
        rows = [[z] for z in facts.linked_nodes]
        link["alike"] = {"count": facts.linked, "rows": rows, "like": int(facts.like_target)}
    if facts.paths:
        link["paths"] = {"count": facts.paths, "rows": facts.path_nodes}
    return link


def _nodes(graph: Graph, links: list[dict[str, Any]]) -> dict[int, list[Any]]:
    """The name and the degree of each node that the page shows, and its id if that differs."""
    shown = set[int]()
    for link in links:
        shown.update(link["ends"], link.get("rule", {}).get("inner", ()))
        shown.update(*(row for kind in _WITNESSES if kind in link for row in link[kind]["rows"]))
    labels = Labels(graph)

    def facts(node: int) -> list[Any]:
        name, readable = name_of(graph, node), display_name_of(graph, node)
        own_id = shortened(printable(name), _LONGEST_NAME) + labels.side_mark(node)
        if readable == name:
            return [own_id, int(graph.degrees[node])]
        return [shortened(printable(readable), _LONGEST_NAME), int(graph.degrees[node]), own_id]

    return {node: facts(node) for node in shown}
