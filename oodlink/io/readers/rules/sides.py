"""Tells from a header such as `userId,movieId` that the endpoints are two kinds of node."""

from oodlink.io.readers.rules.column_names import names_a_key, names_the_ends, words

# The words between two slashes may all mean the same nodes: a kinase is a protein too.
_KINDS = (
    "user uid customer cust client buyer shopper member person people author student patient "
    "actor employee reviewer reader visitor viewer listener player donor voter developer "
    "subscriber director account applicant learner researcher inventor participant guest kunde/"
    "item iid product prod sku asin movie film book isbn song track album game app video show "
    "anime title article paper publication document doc post tweet page recipe joke news patent ad "
    "stock artikel produkt/"
    "gene protein tf kinase enzyme receptor uniprot entrez/"
    "drug compound chemical molecule medication metabolite/"
    "disease diagnosis phenotype disorder symptom indication condition/"
    "business company firm store shop merchant restaurant hotel venue organization institution/"
    "location place poi city country station airport/"
    "group team club community board committee forum subreddit channel department/"
    "tag hashtag keyword topic category genre term word skill/"
    "order basket cart invoice transaction session playlist/"
    "course class lesson question exercise problem/project repo repository job campaign event/"
    "artist band/pathway/ingredient/plant/pollinator/device/school university affiliation/effect"
)
_KIND_OF = {word: kind for kind, line in enumerate(_KINDS.split("/")) for word in line.split()}
# These say what part a node plays, and so are no sign of another kind.
_ROLES = (
    "source target src dst from to parent child friend follower followee followed following "
    "manager supervisor boss neighbor neighbour partner other related linked similar reply "
    "coauthor contact opponent sender receiver recipient referrer cited citing reference next prev "
    "start end"
)


def _kind_of(name: str) -> int | None:
    """The last noun counts, as in `movie_director_id`."""
    nouns = _nouns(name)
    return _KIND_OF.get(nouns[-1]) if nouns else None


def name_two_kinds(first: str, second: str) -> bool:
    kinds = {_kind_of(first), _kind_of(second)}
    if kinds == {_KIND_OF["drug"], None}:
        return ["target"] in (_nouns(first), _nouns(second))
    return len(kinds - {None}) == 2 and not _may_be_alike(first, second)


def may_name_two_kinds(first: str, second: str, are_numbers: bool) -> bool:
    """True of `owner_id,boat_id`, and of `user,boat` over numbers, which overlap by chance."""
    titles = first, second
    if len({_kind_of(first), _kind_of(second)} - {None}) == 2:
        return True
    is_unknown = _kind_of(first) is None or _kind_of(second) is None
    are_ids = all(name.lower().endswith("id") for name in titles)
    are_ids |= are_numbers and is_unknown and any(map(names_nodes, titles))
    return are_ids and all(map(_nouns, titles)) and not _may_be_alike(first, second)


def names_nodes(name: str) -> bool:
    return _kind_of(name) is not None or names_a_key(name)


def name_the_same(first: str, second: str) -> bool:
    """True of `movieId` and `movies`, or of `user_id` and `User`."""
    return bool(nouns := _nouns(first)) and nouns == _nouns(second)


def _may_be_alike(first: str, second: str) -> bool:
    left, right = set(_nouns(first)), set(_nouns(second))
    is_role = not (left | right).isdisjoint(_ROLES.split())
    return is_role or bool(left & right) or names_the_ends(first, second)


def _nouns(name: str) -> list[str]:
    def stem(word: str) -> str:
        stems = (word, word.removesuffix("id"), word.removesuffix("s"))
        return next((stem for stem in stems if stem in _KIND_OF), word)

    fillers = ("id", "ids", "idx", "index", "no", "nr", "number", "key", "code", "name", "symbol")
    # RecBole writes a column's type after its name.
    parts = words(name.removesuffix(":token"))
    return [stem(word) for word in parts if word not in fillers and word[1:].isalpha()]
