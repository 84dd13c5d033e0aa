import pytest

from flows.server import prefect_server


@pytest.fixture(scope="module")
def prefect():
    """A client of a real Prefect server, which every flow of the module reports to."""
    with prefect_server():
        from prefect import get_client

        with get_client(sync_client=True) as client:
            yield client
