"""The life of `oodlink up`: check, start, serve until interrupted, stop."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from oodlink.ops.databases import without_password
from oodlink.ops.discovery import Address, announce, being_the_only_up
from oodlink.ops.tracking.run_endings import end_abandoned_runs
from oodlink.servers.prefect_connection import flow_claims, reporting_to, require_answer
from oodlink.servers.servers import Servers
from oodlink.servers.services import SERVICES
from oodlink.utils.files import require_writable_home

if TYPE_CHECKING:
    from prefect.client.orchestration import SyncPrefectClient

    from oodlink.servers.jobs import Job

Say = Callable[[str], None]
_POLL_SECONDS = 2


def serve(
    jobs_file: Path | None,
    host: str,
    ports: dict[str, int],
    when_ready: Callable[[dict[str, Address], list["Job"]], None],
    say: Say,
) -> NoReturn:
    """Ends only by an exception, such as that of Ctrl-C. Nothing that it started is left then."""
    require_writable_home()
    with being_the_only_up(), ExitStack() as cleanup:
        servers = Servers(host, ports, cleanup)
        # Prefect and torch take seconds to import. Only a jobs file needs them before the start.
        jobs = [] if jobs_file is None else _load_jobs(jobs_file)
        servers.start(say)
        prefect = servers.addresses["prefect"]
        cleanup.enter_context(reporting_to(prefect.api))
        from prefect import get_client
        from prefect.settings import PREFECT_CLIENT_MAX_RETRIES, temporary_settings

        from oodlink.servers.deployments import deploy
        from oodlink.servers.dispatcher import Dispatcher
        from oodlink.servers.jobs import jobs_by_hand

        servers.wait_until_ready()
        require_answer(prefect)
        announce(servers.addresses)
        cleanup.callback(announce, {})
        # The loop below tries again in any case, and should not be silent for a minute first.
        cleanup.enter_context(temporary_settings({PREFECT_CLIENT_MAX_RETRIES: 1}))
        client = cleanup.enter_context(get_client(sync_client=True))
        troubles = _Troubles(say)
        # First, since a run's slot cannot be released once its deployment has been removed.
        _close_what_is_abandoned(client, prefect, troubles, say)
        deployed = deploy(client, [*jobs, *jobs_by_hand()], is_shared=not prefect.is_own)
        folder = jobs_file.absolute().parent if jobs_file else Path.cwd()
        dispatcher = Dispatcher(client, deployed, folder, flow_claims(prefect), say)
        cleanup.callback(_close_what_is_abandoned, client, prefect, troubles, say)
        cleanup.callback(dispatcher.stop)
        when_ready(servers.addresses, jobs)
        while True:
            servers.require_alive()
            _close_what_is_abandoned(client, prefect, troubles, say)
            with troubles.of("Starting runs"):
                dispatcher.poll()
            silent = servers.silent()
            for name, service in SERVICES.items():
                cause = "no answer" if name in silent else None
                troubles.note(f"The {service.title} server", cause)
            time.sleep(_POLL_SECONDS)


class _Troubles:
    """Says when something begins to fail and when it works again, and is quiet in between."""

    def __init__(self, say: Say) -> None:
        self._say, self._failing = say, set[str]()

    def note(self, subject: str, cause: str | None) -> None:
        if cause is not None and subject not in self._failing:
            self._failing.add(subject)
            self._say(f"{subject} is failing ({cause}). It will be tried again.")
        elif cause is None and subject in self._failing:
            self._failing.remove(subject)
            self._say(f"{subject} works again.")

    @contextmanager
    def of(self, subject: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            # Whatever it was, tonight's runs should not be lost over it.
            first_line = without_password(str(error)).partition("\n")[0][:200]
            self.note(subject, f"{type(error).__name__}: {first_line}")
        else:
            self.note(subject, None)


def _close_what_is_abandoned(
    client: "SyncPrefectClient", prefect: Address, troubles: _Troubles, say: Say
) -> None:
    from oodlink.servers.abandoned_runs import close_abandoned_runs

    with troubles.of("Closing abandoned Prefect runs"):
        for name in close_abandoned_runs(client, flow_claims(prefect)):
            say(f"{name}: crashed. Its process is gone.")
    with troubles.of("Closing abandoned MLflow runs"):
        for name in end_abandoned_runs():
            say(f"The MLflow run {name!r} was left open, and has been ended.")


def _load_jobs(path: Path) -> list["Job"]:
    from oodlink.servers.jobs import load_jobs

    return load_jobs(path)
