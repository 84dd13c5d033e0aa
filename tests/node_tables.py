"""Small graphs and a node table, for the tests of reading attributes."""

import numpy as np
import pandas as pd

EDGES = [("ann", "bob"), ("bob", "cy"), ("cy", "dee"), ("dee", "ann"), ("ann", "eve")]
PEOPLE = pd.DataFrame(
    {
        "person": ["ann", "bob", "cy", "dee", "zed"],
        "dorm": ["north", "south", "north", None, "south"],
        "height": [1.5, 1.75, 1.625, 2.0, 1.25],
        "hobbies": ["go|chess", "go", "chess|golf", "golf", "go|golf"],
    }
)
RING = [(k, (k + 1) % 40) for k in range(40)]


def words_of(graph, name):
    [column] = [c for c in graph.attributes.table.columns if c.name == name]
    rows = column.values.toarray()[graph.attributes.rows]
    return [" ".join(column.words[k] for k in np.flatnonzero(row)) for row in rows]
