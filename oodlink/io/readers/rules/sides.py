"""Tells from a header such as `userId,movieId` that the endpoints are two kinds of node."""

from oodlink.io.readers.rules.column_names import names_the_ends, words

# The words between two slashes may all mean the same nodes: a kinase is a protein too.
_KINDS = (
    "user uid customer cust client buyer shopper member person people author student patient "
    "actor employee reviewer reader visitor viewer listener player donor voter developer "
    "subscriber director account applicant learner researcher inventor participant guest/"
    "item iid product prod sku asin movie film book isbn song track album game app video show "
    "anime title article paper publication document doc post tweet page recipe joke news patent ad/"
    "gene protein tf kinase enzyme receptor uniprot entrez/"
    "drug compound chemical molecule medication metabolite/"
    "disease diagnosis phenotype disorder symptom indication condition/"
    "business company firm store shop merchant restaurant hotel venue organization institution/"
    "location place poi city country station airport/"
    "group team club community board committee forum subreddit channel department/"
    "tag hashtag keyword topic category genre term word skill/"
    "order basket cart invoice transaction session playlist/"
    "course class lesson question exercise problem/project repo repository job campaign event/"
    "artist band/pathway/ingredient/plant/pollinator/device"
)
_KIND_OF = {word: kind for kind, line in enumerate(_KINDS.split("/")) for word in line.split()}
# These say what part a node plays, and so are no sign of another kind.
_ROLES = (
    "source target src dst from to parent child friend follower followee followed following "
    "manager supervisor boss neighbor neighbour partner other related linked similar reply "
    "coauthor contact opponent sender receiver recipient referrer cited citing reference next prev"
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


def may_name_two_kinds(first: str, second: str) -> bool:
    """True of `owner_id,boat_id`: ids of two things, of which nothing more is known."""
    are_ids = all(_nouns(name) and name.lower().endswith("id") for name in (first, second))
    return are_ids and not _may_be_alike(first, second)


def _may_be_alike(first: str, second: str) -> bool:
    left, right = set(_nouns(first)), set(_nouns(second))
    is_role = not (left | right).isdisjoint(_ROLES.split())
    return is_role or bool(left & right) or names_the_ends(first, second)


def _nouns(name: str) -> list[str]:
    def stem(word: str) -> str:
        stems = (word, word.removesuffix("id"), word.removesuffix("s"))
        return next((stem for stem in stems if stem in _KIND_OF), word)

    fillers = ("id", "ids", "idx", "index", "no", "nr", "number", "key", "code", "name", "symbol")
    return [stem(word) for word in words(name) if word not in fillers and word[1:].isalpha()]
