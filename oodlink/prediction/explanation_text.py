"""An `Explanation` as plain text for a terminal."""

import textwrap
from typing import TYPE_CHECKING

from oodlink.data.holdouts import whole_nodes
from oodlink.features.structure.evidence import Basis
from oodlink.features.structure.reasons import votes_text
from oodlink.graph.labels import printable, shortened, with_id
from oodlink.utils.wording import counted, probability_text

if TYPE_CHECKING:
    from oodlink.prediction.explanation import End, Explanation

_WIDTH, _LISTED_NEIGHBORS = 88, 10
_WHAT_COUNTS = {
    Basis.LOOKALIKES: "The model weighs all of the evidence below.",
    Basis.SHARED: "This formula uses only the shared neighbours. The rest is context.",
    Basis.SHARED_AND_DEGREES: (
        "This formula uses only the shared neighbours and the degrees. The rest is context."
    ),
    Basis.DEGREES: "This formula uses only the degrees. The rest is context.",
    Basis.PATHS: "This formula uses only the three-step paths. The rest is context.",
    Basis.CONTEXT: "This model gives no reasons. What follows is context: it may not have used it.",
}


def explanation_text(found: "Explanation", assumption: str, arrow: str) -> str:
    ends = found.source, found.target
    source, target = titles = _title(*ends), _title(*ends[::-1])
    heading = f" {arrow} ".join(titles)
    if found.source.display_name != found.target.display_name:
        # The ids are said once.
        source, target = (_shown(end.display_name or end.name) for end in ends)
    sections = [
        [heading, *_summary(found, source, target, assumption)],
        _wrapped(_WHAT_COUNTS[Basis(found.basis)]),
        _rules(found),
        _lookalikes(found.source, source, target),
        _lookalikes(found.target, target, source),
        _shared_neighbors(found),
        _paths(found, source, target),
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _summary(found: "Explanation", source: str, target: str, assumption: str) -> list[str]:
    hidden = "This link is already in the graph. It was hidden, and all below is without it."
    distance = f"{found.distance} steps" if found.distance else "none: in different components"
    if assumption != whole_nodes.ASSUMPTION:
        assumption = f"{100 * found.missing:.6g} % of the true links {assumption}"
    rows = {
        "Known link": hidden if found.is_edge else "",
        "Probability": f"{probability_text(found.probability)}, assuming that {assumption}",
        "Reason": found.reason,
        "Degrees": (
            f"{source} has {counted(found.source.degree, 'link')}, "
            f"{target} has {counted(found.target.degree, 'link')}"
        ),
        "Distance": distance,
    }
    return [line for key, text in rows.items() if text for line in _wrapped(text, f"  {key:13}")]


def _rules(found: "Explanation") -> list[str]:
    if found.rules is None:
        return []
    lines = ["The best rules, each with one of its paths" if found.rules else "No rule applies"]
    for rule in found.rules:
        lines += [*_wrapped(rule.path, "  "), *_wrapped(rule.record, "      ")]
    return [*lines, "", "What follows is of the graph without direction and relations."]


def _lookalikes(end: "End", name: str, other: str) -> list[str]:
    if not end.lookalikes:
        return [f"{name} has no look-alikes that could link to {other}"]
    lines = [votes_text(end.linked, end.closest, name, other), "  similarity  linked  node"]
    for node in end.lookalikes:
        linked = "yes" if node.links_to_other_end else "no"
        lines.append(
            f"  {node.similarity:10.3f}  {linked:6}  {_shown(node.name, node.display_name)}"
        )
    if tied := end.closest - len(end.lookalikes):
        unlisted = end.linked - sum(node.links_to_other_end for node in end.lookalikes)
        lines.append(f"  and {tied:,} more as similar as the last, with {unlisted:,} linked")
    if shares := end.weighted_shares:
        first, *_, last = shares
        lines += _wrapped(
            f"Of all its look-alikes, weighted by similarity, {100 * shares[first]:.1f} % are "
            f"linked; with nearly all weight on the very closest, {100 * shares[last]:.1f} %.",
            "  ",
        )
    return lines


def _shared_neighbors(found: "Explanation") -> list[str]:
    if found.source.side != found.target.side:
        return []
    if not (shared := found.shared_neighbors):
        return ["No shared neighbours"]
    return [
        counted(len(shared), "shared neighbour")
        + (", those with the fewest links first" if shared[1:] else ""),
        "       links  node",
        *(
            f"  {node.degree:10,}  {_shown(node.name, node.display_name)}"
            for node in shared[:_LISTED_NEIGHBORS]
        ),
        *_more(len(shared) - _LISTED_NEIGHBORS),
    ]


def _paths(found: "Explanation", source: str, target: str) -> list[str]:
    if not found.path_count:
        only_hubs = found.distance == 3
        return ["No three-step paths" + (", but for those through two hubs" if only_hubs else "")]
    inner = (
        " – ".join(map(_shown, ids, names))
        for ids, names in zip(found.paths, found.path_names or found.paths, strict=True)
    )
    return [
        counted(found.path_count, "three-step path"),
        *(f"  {source} – {nodes} – {target}" for nodes in inner),
        *_more(found.path_count - len(found.paths)),
    ]


def _more(count: int) -> list[str]:
    return [f"  and {count:,} more"] if count > 0 else []


def _title(end: "End", other: "End") -> str:
    is_namesake = end.name == other.name and end.side is not None
    return _shown(end.name, end.display_name) + (f" (side {end.side})" if is_namesake else "")


def _shown(name: str, display_name: str | None = None) -> str:
    return with_id(shortened(printable(display_name or name)), shortened(printable(name)))


def _wrapped(text: str, start: str = "") -> list[str]:
    return textwrap.wrap(
        text,
        _WIDTH,
        initial_indent=start,
        subsequent_indent=" " * len(start),
        break_long_words=False,
        break_on_hyphens=False,
    )
