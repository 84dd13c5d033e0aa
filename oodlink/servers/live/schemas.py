"""What requests and answers hold. The descriptions make the OpenAPI page."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints

MOST_ROWS, MOST_LINKS, LONGEST_NAME = 10_000, 1000, 1000


def _as_text(value: Any) -> Any:
    """Only text and whole numbers still say what was typed: `1.10` arrives as 1.1."""
    return str(value).strip() if type(value) in (int, str) else value


Name = Annotated[
    str,
    StringConstraints(min_length=1, max_length=LONGEST_NAME),
    BeforeValidator(_as_text),
]


class Pair(BaseModel):
    """Two nodes, each by its id or by a readable name that no other node has."""

    model_config = ConfigDict(extra="forbid")

    source: Name
    target: Name
    relation: Name | None = Field(None, description="Needed if the graph has relations.")


class Edge(Pair):
    """A link to add. A name that is no id and no readable name becomes a new node."""

    time: Annotated[float, Field(strict=True, allow_inf_nan=False)] | Name | None = Field(
        None,
        description="A date, or a number like the times in the graph's file. A forecast needs it.",
    )
    weight: float | None = Field(
        None, allow_inf_nan=False, description="In a weighted graph. Default: the median."
    )


class Link(BaseModel):
    source: str
    relation: str | None = None
    target: str
    probability: float
    reason: str
    source_name: str | None = Field(None, description="If the graph has readable names.")
    target_name: str | None = None


class Links(BaseModel):
    links: list[Link] = Field(description="The likeliest first.")


class Scored(Link):
    score: float = Field(description="The model's raw score, as `oodlink score` gives it.")


class Refused(BaseModel):
    error: str = Field(description="The cause, and what to do about it.")


class Scores(BaseModel):
    pairs: list[Scored | Refused] = Field(description="One for each pair, in the order asked.")


class RefusedEdge(Refused):
    index: int = Field(description="The edge's place in the request, from 0.")


class Added(BaseModel):
    """All edges but those in `errors` are on disk, and count in the next answer."""

    added: int = Field(description="Links that the graph lacked. In a forecast, events.")
    known: int = Field(description="Those that it had already.")
    new_nodes: int
    errors: list[RefusedEdge]


class Node(BaseModel):
    id: str
    name: str
    links: int
    side: int | None = Field(None, description="1 or 2, only in a bipartite graph.")


class Nodes(BaseModel):
    nodes: list[Node]


class Health(BaseModel):
    """A server that needs a token gives only `status` without it."""

    status: Literal["ok", "degraded"] = Field(description="Degraded if there are `problems`.")
    problems: list[str] = Field(description="Such as a new model or graph that does not load.")
    model: str
    model_fingerprint: str = Field(description="It changes when another model is swapped in.")
    horizon: str | None
    nodes: int
    links: int
    stored_edges: int = Field(description="How many different edges were sent to this server.")
    loaded_at: str
    version: str


def body_of(key: str, row: type[BaseModel]) -> dict[str, Any]:
    """For OpenAPI. Rows are validated one by one, so that a bad one does not fail the others."""
    rows = {"type": "array", "items": row.model_json_schema(), "maxItems": MOST_ROWS}
    schema = {"type": "object", "properties": {key: rows}, "required": [key]}
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}
