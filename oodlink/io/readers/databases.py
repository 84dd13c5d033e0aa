"""Reads a table or a query's rows from an SQLite file, or from any database of SQLAlchemy's."""

import os
from typing import Any
from urllib.parse import quote

import pyarrow as pa

from oodlink.io.readers.cells import TEXT, listed, values_as_text
from oodlink.io.readers.contents import remote_faults
from oodlink.io.readers.report import Request
from oodlink.io.readers.tables.table import Table, row_place
from oodlink.utils.errors import InputError, require_known
from oodlink.utils.files import expanded
from oodlink.utils.urls import is_url, revealed

_BATCH_ROWS = 100_000


def is_database(source: Any) -> bool:
    if is_url(source):
        from fsspec import available_protocols

        return source.partition(":")[0] not in available_protocols()
    if not isinstance(source, str | os.PathLike) or not (path := expanded(source)).is_file():
        return False
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


def read_database(source: Any, request: Request) -> Table:
    """Nothing is committed, and SQLite and PostgreSQL are told to refuse any change."""
    import sqlalchemy as sa

    with remote_faults(os.fspath(source)):
        url = sa.URL.create("sqlite", database=os.fspath(source))
        if is_url(source):
            url = sa.make_url(revealed(source).replace("postgres://", "postgresql://", 1))
        request.report.format = url.get_backend_name()
        if request.report.format == "sqlite" and "uri" not in url.query:
            path = expanded(url.database or "").resolve(strict=True)
            url = url.set(database=f"file:{quote(str(path))}", query={"mode": "ro", "uri": "true"})
        with sa.create_engine(url, poolclass=sa.NullPool).connect() as connection:
            # Without parameters, % and : in the user's query mean what they mean in SQL.
            connection.execution_options(postgresql_readonly=True, no_parameters=True)
            if request.options.sql is not None:
                result = connection.exec_driver_sql(request.options.sql)
            else:
                schema, name = _choose_table(sa.inspect(connection), request)
                request.report.notes.append(f"The table is {name!r}.")
                result = connection.execute(
                    sa.select("*").select_from(sa.table(name, schema=schema))
                )
            header = list(result.keys())
            batches = [
                [values_as_text(values) for values in zip(*rows, strict=True)]
                for rows in result.partitions(_BATCH_ROWS)
            ]
    columns = [pa.chunked_array([batch[k] for batch in batches], TEXT) for k in range(len(header))]
    advice = "Leave out rows in which a name is NULL, with --sql."
    return Table(header, len(header), len(columns[0]), columns.__getitem__, row_place, None, advice)


def _choose_table(inspector: Any, request: Request) -> tuple[str | None, str]:
    options = request.options
    schema, _, wanted = (options.table or "").partition(".")
    if not wanted or schema not in inspector.get_schema_names():
        schema, wanted = "", options.table or ""
    names = [*inspector.get_table_names(schema or None), *inspector.get_view_names(schema or None)]
    if wanted:
        alike = [name for name in names if name.lower() == wanted.lower()]
        require_known("--table", wanted := alike[0] if len(alike) == 1 else wanted, names)
    elif request.is_node_table and "nodes" in names:
        wanted = "nodes"
    elif len(names) != 1:
        some = f"the tables {listed(names, 20)}" if names else "no tables"
        raise InputError(f"it has {some}. Choose one with --table, or give a query with --sql.")
    return schema or None, wanted or names[0]
