"""Edges in databases and behind URLs. Their passwords are never shown."""

import json
import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

import fsspec
import pandas as pd
import pytest
import sqlalchemy

from oodlink import InputError, read_graph
from oodlink.experiments.loading import as_toml, load_experiment
from oodlink.io.readers.options import ReadOptions
from oodlink.io.readers.reading import source_fingerprint
from oodlink.servers.jobs import load_jobs
from oodlink.utils.urls import concealed, redacted, revealed, without_secrets
from tests.running import oodlink, succeeds
from tests.serving import free_port

FRAME = pd.DataFrame({"source": ["007", "b", "c"], "target": ["b", "c", "5%:x"], "n": [1, 2, 3]})
PASSWORD = "hunter2"


@pytest.fixture
def database(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "my #1?.db")) as connection:
        FRAME.to_sql("my edges", connection, index=False)
        connection.execute('CREATE VIEW heavy AS SELECT * FROM "my edges" WHERE n > 1')
    return path


@contextmanager
def serving(port, *command, **options):
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, **options) as server:
        try:
            for _ in range(300):
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            time.sleep(1)
            yield
        finally:
            server.terminate()


def test_tables_views_and_queries(database, tmp_path):
    assert set(read_graph(database, table="My Edges").names) == {"007", "b", "c", "5%:x"}
    url = f"sqlite:///{shutil.copy(database, tmp_path / 'copy')}"
    assert read_graph(url, table="heavy", min_weight=3).num_edges == 1
    assert read_graph(url, sql="SELECT * FROM heavy WHERE target LIKE '5%:x'").num_edges == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "my edges and heavy. Choose one with --table"),
        ({"table": "heavy; DROP VIEW heavy"}, "Unknown --table"),
        ({"sql": "SELECT nothing FROM"}, "syntax error"),
        ({"sql": 'DELETE FROM "my edges"'}, "readonly"),
        ({"sql": "SELECT 'a', NULL"}, "row 1 has no name.*NULL"),
        ({"sql": "SELECT * FROM heavy WHERE n > 9"}, "no edges"),
        ({"sql": "SELECT 1", "table": "heavy"}, "not both"),
    ],
)
def test_faults_are_named_and_change_nothing(database, options, message):
    before = database.read_bytes()
    with pytest.raises(InputError, match=message):
        read_graph(database, **options)
    assert database.read_bytes() == before


def test_a_missing_database_is_not_created(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read_graph(f"sqlite:///{tmp_path}/none.db", table="edges")
    assert list(tmp_path.iterdir()) == []


def test_the_fingerprint_follows_the_rows_and_not_their_order(database):
    queries = ["ORDER BY n", "ORDER BY -n", "WHERE n > 1"]
    first, turned, fewer = (
        source_fingerprint(database, ReadOptions(sql=f'SELECT * FROM "my edges" {query}'))
        for query in queries
    )
    assert first == turned != fewer


def test_files_globs_and_folders_behind_a_url(tmp_path):
    FRAME.to_csv(f"memory://{tmp_path}/edges.csv.gz", index=False)
    for k in range(3):
        FRAME[k : k + 1].to_parquet(f"memory://{tmp_path}/parts/{k}.parquet")
    for name in ("edges.csv.gz", "parts", "parts/*.parquet"):
        assert read_graph(f"memory://{tmp_path}/{name}").num_edges == 3
    before = source_fingerprint(f"memory://{tmp_path}/parts")
    fsspec.filesystem("memory").rm(f"{tmp_path}/parts/0.parquet")
    assert source_fingerprint(f"memory://{tmp_path}/parts") != before


@pytest.mark.parametrize(
    "url",
    [
        f"postgresql://ann:{PASSWORD}@db/x",
        f"postgresql://ann:a@b/{PASSWORD}@db:5432/x",
        f"postgresql://db/x?user=ann&password={PASSWORD}&sslmode=require",
        f"mssql+pyodbc:///?odbc_connect=UID%3Dann%3BPWD%3D{PASSWORD}",
        f"https://files/edges.csv?X-Amz-Signature={PASSWORD}",
    ],
)
def test_a_secret_is_taken_out_and_put_back(url):
    assert PASSWORD not in (safe := concealed(url))
    assert (redacted(safe), revealed(safe)) == (safe, url)
    assert PASSWORD not in without_secrets(f"no such host: {url.rpartition('a@')[2]}", safe)


def test_no_error_or_setting_holds_a_password(tmp_path):
    url = f"postgresql://ann:{PASSWORD}@127.0.0.1:{free_port()}/shop"
    with pytest.raises(InputError, match=r"ann:\*\*\*@.*Check the address") as caught:
        read_graph(url, table="edges")
    assert caught.value.__cause__ is None
    (tmp_path / "jobs.toml").write_text(f'[jobs.a]\nflow = "retrain"\nname = "a"\ngraph = "{url}"')
    shown = [
        str(caught.value),
        oodlink("inspect", url).stderr,
        oodlink("inspect", "edges.csv", url).stderr,
        json.dumps(load_jobs(tmp_path / "jobs.toml")[0].parameters),
        as_toml(load_experiment(url)),
        as_toml(load_experiment("graph", None, [f"data.graph={url}"])),
    ]
    assert [text for text in shown if "ann:***@" not in text or PASSWORD in text] == []


@pytest.mark.slow
def test_postgresql(tmp_path):
    found = [shutil.which("initdb"), *Path("/usr/lib/postgresql").glob("*/bin/initdb")]
    if not (initdb := next(filter(None, found), None)):
        pytest.skip("PostgreSQL is not installed")
    # It refuses to run as root.
    as_user, port = {"user": "nobody"} if os.getuid() == 0 else {}, free_port()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)
        Path(folder, "password").write_text(PASSWORD)
        set_up = [initdb, "data", "-U", "ann", "-A", "scram-sha-256", "--pwfile", "password"]
        subprocess.run(set_up, cwd=folder, check=True, capture_output=True, **as_user)
        server = [Path(initdb).with_name("postgres"), "-D", "data", "-h", "127.0.0.1", "-k", ""]
        with serving(port, *server, "-p", str(port), cwd=folder, **as_user):
            url = f"postgresql://ann:{PASSWORD}@127.0.0.1:{port}/postgres"
            FRAME.to_sql("edges", sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool))
            assert read_graph(url, table="public.edges").num_edges == 3
            query = "SELECT 12345678901234567891::numeric, source FROM edges WHERE target LIKE '5%'"
            assert read_graph(url, sql=query).names.tolist() == ["c", "12345678901234567891"]
            with pytest.raises(InputError, match="read-only"):
                read_graph(url, sql="DELETE FROM edges RETURNING *")
            with pytest.raises(InputError, match="authentication failed"):
                read_graph(url.replace(PASSWORD, "wrong"), table="edges")
            printed = succeeds("inspect", url, "--table", "edges")
            assert PASSWORD not in printed.stdout + printed.stderr


@pytest.mark.slow
def test_s3(tmp_path, monkeypatch):
    if "serve s3" not in subprocess.getoutput("rclone serve s3 --help"):
        pytest.skip("rclone 1.65 or newer is not installed")
    (tmp_path / "graphs" / "days").mkdir(parents=True)
    for k in range(3):
        FRAME[k : k + 1].to_parquet(tmp_path / "graphs" / "days" / f"{k}.parquet")
    port = free_port()
    settings = {"key": "ann", "secret": PASSWORD, "endpoint_url": f"http://127.0.0.1:{port}"}
    monkeypatch.setitem(fsspec.config.conf, "s3", settings)
    flags = "--addr", f"127.0.0.1:{port}", "--auth-key", f"ann,{PASSWORD}"
    with serving(port, "rclone", "serve", "s3", tmp_path, *flags):
        for name, edges in (("days", 3), ("days/*.parquet", 3), ("days/0.parquet", 1)):
            assert read_graph(f"s3://graphs/{name}").num_edges == edges
        with pytest.raises(InputError, match="no such file"):
            read_graph("s3://graphs/none.csv")
