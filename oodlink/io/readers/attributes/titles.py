"""Recognises from a column's title whether its numbers are codes or amounts."""

from oodlink.io.readers.rules.column_names import words

_CODES = (
    "id ids uid uuid guid key index idx code zip zipcode postcode isbn phone class type kind group "
    "category cluster community label genre region department dept team school major occupation "
    "country city state status gender sex unnamed"
)
_AMOUNTS = (
    "age count counts num total size length height weight price cost income salary revenue amount "
    "score rating rank days hours minutes seconds years duration views followers likes votes "
    "citations population degree time timestamp lat latitude lon longitude"
)


def names_a_code(title: str) -> bool:
    return not names_an_amount(title) and not set(words(title)).isdisjoint(_CODES.split())


def names_an_amount(title: str) -> bool:
    """The last telling word counts: `age_group` holds codes, and `group_size` amounts."""
    parts = words(title)
    telling = [word for word in parts if word in _AMOUNTS.split() or word in _CODES.split()]
    is_count = parts[:1] in (["n"], ["num"]) or parts[:2] == ["number", "of"]
    return (is_count and len(parts) > 1) or (bool(telling) and telling[-1] in _AMOUNTS.split())
