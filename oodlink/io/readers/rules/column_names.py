"""Recognises what a column holds from its name, such as `source`, `target` or `created_at`."""

import re

# No column has a longer name, and patterns are slow on a cell that fills a whole line.
LONGEST_NAME = 200

_ENDS = (
    "source target, src dst, src dest, src tgt, src trg, source destination, source dest, from to, "
    "head tail, sender receiver, sender recipient, origin destination, origin dest, parent child, "
    "bait prey, citing cited, follower followee, follower followed, caller callee, subject object, "
    "ego alter, mentor mentee, winner loser, buyer seller, "
    "quelle ziel, von nach, origen destino, source cible"
)
_END_PAIRS = {tuple(pair.split()) for pair in _ENDS.split(", ")}
_NUMBERINGS = {("1", "2"), ("0", "1"), ("a", "b"), ("u", "v"), ("i", "j"), ("x", "y")}
_NUMBERINGS |= {("left", "right"), ("first", "second"), ("one", "two"), ("start", "end")}
_NAME_WORDS = ("name", "symbol", "title", "label")
_WEIGHT_WORDS = {"weight", "weights", "score", "confidence", "strength", "rating", "count", "value"}
_WEIGHT_WORDS |= {"similarity", "probability", "correlation", "corr", "rho", "gewicht", "sign"}
_TIME_WORDS = {"time", "timestamp", "date", "datetime", "year", "ts", "unixtime", "created"}
_TIME_WORDS |= {"datum"}
_TIME_QUALIFIERS = {"at", "on", "unix", "utc", "stamp", "first", "start", "event", "edge", "epoch"}
_TIME_QUALIFIERS |= {"creation", "publication", "sent", "seen", "added", "s", "ms"}
_TIME_QUALIFIERS |= {"order", "invoice", "purchase", "transaction", "review", "message", "post"}
_RELATION_WORDS = {"relation", "relationship", "rel", "predicate", "metaedge", "interaction"}
_RELATION_WORDS |= {"type"}
_LABELS = (
    "label,y,class,link,linked,edge,exists,truth,ground truth,true,positive,interacts,connected,"
    "interaction,interacting,y true,outcome,observed,valid,match,click,clicked,liked,purchased"
)
_THINGS = (
    "node nodes vertex id ids name label user item drug gene protein disease compound chemical "
    "author paper person friend actor movie product customer page site airport city company "
    "member group tag hashtag word entity interactor symbol column col field type relation "
    "interaction edge link index key kinase substrate regulator tf ligand receptor species host "
    "plant pollinator predator employee manager student course account partner neighbor neighbour "
    "userid itemid movieid nodeid knoten"
)
_VOCABULARY = {*_THINGS.split(), *_WEIGHT_WORDS, *_TIME_WORDS}
_VOCABULARY |= {word for pair in _END_PAIRS for word in pair}


def words(name: str) -> list[str]:
    """Split a column name into words, alike for `FromNodeId`, `from_node_id` and `From node ID`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:LONGEST_NAME])
    return re.findall(r"[^\W\d_]+|\d+", spaced.lower())


def looks_like_column_name(name: str) -> bool:
    parts = words(name)
    is_short = len(parts) <= 4 and not any(part.isdecimal() and len(part) > 1 for part in parts)
    return is_short and not _VOCABULARY.isdisjoint(parts)


def names_the_ends(first: str, second: str) -> bool:
    """Whether two column names mean an edge's endpoints, such as `source` and `target`."""
    return _difference(first, second) in _END_PAIRS


def are_numbered_alike(first: str, second: str) -> bool:
    """Whether two column names form a series, such as `gene_a` and `gene_b`, or `u` and `v`."""
    return _difference(first, second) in _NUMBERINGS


def name_one_thing(first: str, second: str) -> bool:
    """Whether two column names describe the same node, such as `drug_id` and `drug_name`."""
    return set(_difference(first, second) or ()) in ({"id", word} for word in _NAME_WORDS)


def names_an_id(name: str) -> bool:
    return not {"id", "pair", "edge", "interaction"}.isdisjoint(words(name))


def names_a_key(name: str) -> bool:
    return words(name)[-1:] in (["id"], ["pk"])


def names_a_weight(name: str) -> bool:
    return not _WEIGHT_WORDS.isdisjoint(words(name))


def names_a_time(name: str) -> bool:
    """Whether a column name means a timestamp: `created_at` and `Date` do, `travel_time` not."""
    parts = set(words(name))
    return bool(parts & _TIME_WORDS) and parts <= _TIME_WORDS | _TIME_QUALIFIERS


def names_a_row_number(name: str) -> bool:
    return "".join(words(name)) in ("", "unnamed0", "index", "idx", "row", "rowid", "no", "nr")


def names_a_record(name: str) -> bool:
    """Whether a column identifies the row itself, as `Interaction ID` does."""
    things = "interaction|edge|link|pair|record|entry|association|rating|message"
    return bool(
        re.fullmatch(rf"(\w+ )?({things}) ?(id|no|number|accession)", " ".join(words(name)))
    )


def names_a_label(name: str) -> bool:
    text = re.sub(r"^(is|has|edge|link) ", "", " ".join(words(name)))
    return text in _LABELS.split(",") or text.endswith(" label")


def names_a_node_type(name: str, header: list[str]) -> bool:
    """True of `source_type` beside `source` or `source_id`. Alone, it may be the node itself."""
    *node, last = words(name) or [""]
    own = [node, *([*node, word] for word in ("id", "index", *_NAME_WORDS[:2]))]
    is_type = bool(node) and last in ("type", "kind", "class", "category", "db", "species")
    return is_type and any(words(other) in own for other in header)


def names_a_relation(name: str) -> bool:
    parts = set(words(name))
    allowed = _RELATION_WORDS | {"edge", "link", "name", "label", "id"}
    return bool(parts & _RELATION_WORDS) and parts <= allowed and not names_a_record(name)


def _difference(first: str, second: str) -> tuple[str, str] | None:
    """The one word in which two names differ."""
    left, right = words(first), words(second)
    differing = [pair for pair in zip(left, right, strict=False) if pair[0] != pair[1]]
    return differing[0] if len(left) == len(right) and len(differing) == 1 else None
