import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """Workers take whole files in order. A long file at the end would leave one of them idle."""
    items.sort(key=lambda item: item.path.name != "test_docs.py")


@pytest.fixture(scope="session", autouse=True)
def private_environment(tmp_path_factory):
    """No test touches the user's home folder or servers."""
    from oodlink.models.runtime import set_threads

    set_threads(1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OODLINK_HOME", str(tmp_path_factory.mktemp("home")))
        for name in (
            "PREFECT_API_URL",
            "PREFECT_HOME",
            "MLFLOW_TRACKING_URI",
            "MLFLOW_REGISTRY_URI",
            "OODLINK_EXPERIMENT_PREFIX",
            "OODLINK_TOKEN",
            "OODLINK_DEBUG",
            "OODLINK_DASK",
            "OODLINK_ARTIFACTS",
        ):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(scope="session")
def public_data():
    """Gives the path of a public data set under OODLINK_DATA, or skips the test."""

    def find(name):
        folder = os.environ.get("OODLINK_DATA")
        if not folder or not (Path(folder) / name).exists():
            pytest.skip(f"needs {name} in the folder that OODLINK_DATA names")
        return Path(folder) / name

    return find


@pytest.fixture(scope="module")
def prefect():
    """A client of a real Prefect server, which every flow of the module reports to."""
    from oodlink.servers.prefect_connection import prefect_server

    with prefect_server():
        from prefect import get_client

        with get_client(sync_client=True) as client:
            yield client


@pytest.fixture
def only_loopback(tmp_path_factory, monkeypatch):
    """The test fails if a Python process that it starts turns to a host beyond loopback."""
    from oodlink.ops.environment import NO_TELEMETRY

    log = tmp_path_factory.mktemp("network") / "log"
    monkeypatch.setenv("NETWORK_LOG", str(log))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).with_name("network_watch")), os.pathsep)
    # Each command has to set these for itself.
    for name in NO_TELEMETRY:
        monkeypatch.delenv(name)
    yield
    lines = [line.split() for line in log.read_text().splitlines()]
    assert [line for line in lines if line[0] != "loopback"] == []
    assert len({process for _, process, *_ in lines}) >= 3, "Workers and servers went unwatched."


@pytest.fixture
def page(own_page):
    """A page in a real browser. The test fails if it logs an error or asks for anything remote."""
    return own_page()


@pytest.fixture
def own_page():
    """Gives such a page, which may also ask the servers at the addresses that it is called with."""
    from playwright.sync_api import Error, sync_playwright

    names = ("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        try:
            program = next(filter(None, map(shutil.which, names)), None)
            browser = playwright.chromium.launch(executable_path=program)
        except Error:
            pytest.skip("needs Chromium: `make browser` installs it")
        page, faults = browser.new_page(), []
        page.on("pageerror", faults.append)
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))

        def watched(*allowed):
            def check(request):
                if request.url.startswith("http") and not request.url.startswith(allowed):
                    faults.append(request.url)

            page.on("request", check)
            return page

        yield watched
        browser.close()
    assert faults == []
