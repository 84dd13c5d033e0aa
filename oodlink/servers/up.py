"""What `oodlink up` does: starts the servers and the job runner, and watches them until Ctrl-C."""

import math
import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from oodlink.ops.databases import without_password
from oodlink.ops.discovery import Address, announce, being_the_only_up
from oodlink.ops.tracking.run_endings import end_abandoned_runs
from oodlink.servers.addresses import SERVICES
from oodlink.servers.alert_settings import FROM_VARIABLE, webhook_url
from oodlink.servers.prefect_connection import flow_claims, reporting_to, require_answer
from oodlink.servers.prefect_logins import explaining_refused_logins
from oodlink.servers.server_group import Servers
from oodlink.utils.errors import OodlinkError
from oodlink.utils.files import require_writable_home

if TYPE_CHECKING:
    from oodlink.servers.jobs import Job

Say = Callable[[str], None]
_POLL_SECONDS, _RETRY_SECONDS = 2, 20


def serve(
    jobs_file: Path | None,
    host: str,
    ports: dict[str, int],
    when_ready: Callable[[dict[str, Address], list["Job"], set[str]], None],
    say: Say,
) -> NoReturn:
    """Serves until an exception, such as that of Ctrl-C, and then stops all that it started.

    `when_ready` is given the servers, the file's jobs, and the names of those that are paused.
    """
    require_writable_home()
    with being_the_only_up(), ExitStack() as cleanup:
        servers = Servers(host, ports, cleanup)
        # Prefect and torch take seconds to import. Only a jobs file needs them before the start.
        jobs = [] if jobs_file is None else _load_jobs(jobs_file)
        servers.start(say)
        prefect = servers.addresses["prefect"]
        cleanup.enter_context(reporting_to(prefect.api))
        cleanup.enter_context(explaining_refused_logins(prefect.api))
        from prefect import get_client
        from prefect.settings import PREFECT_CLIENT_MAX_RETRIES, temporary_settings

        from oodlink.servers import deployments
        from oodlink.servers.abandoned_runs import close_abandoned_runs
        from oodlink.servers.automations import set_up_alerts
        from oodlink.servers.jobs import BY_HAND, jobs_by_hand
        from oodlink.servers.pauses import Pauses
        from oodlink.servers.run_messages import RunMessages

        servers.wait_until_ready()
        require_answer(prefect)
        announce(servers.addresses)
        cleanup.callback(announce, {})
        # The loop below tries again in any case, and should not be silent for a minute first.
        cleanup.enter_context(temporary_settings({PREFECT_CLIENT_MAX_RETRIES: 1}))
        client = cleanup.enter_context(get_client(sync_client=True))
        failures, messages = _Failures(say, prefect.api), RunMessages(client, say)

        def check_runs() -> None:
            with failures.of("Closing abandoned Prefect runs"):
                close_abandoned_runs(client, flow_claims(prefect), messages.report_closed)
            with failures.of("Closing abandoned MLflow runs"):
                for name in end_abandoned_runs():
                    say(f"The MLflow run {name!r} was left open, and has been ended.")
            with failures.of("Reading the states of runs"):
                messages.poll()

        # This comes first, since a run's slot cannot be released once its deployment is deleted.
        check_runs()
        cleanup.callback(check_runs)
        tag = deployments.deployment_tag(not prefect.is_own)
        forms = BY_HAND if prefect.is_own else deployments.by_hand_name(client, tag)
        if forms != BY_HAND:
            say(f"Another `up` has the deployments named {BY_HAND}. Those of this one are {forms}.")
        all_jobs = [*jobs, *jobs_by_hand(forms)]
        folder = jobs_file.absolute().parent if jobs_file else Path.cwd()
        runner = deployments.start_runner(all_jobs, tag, folder, say)
        cleanup.callback(runner.stop)
        runner.wait_until_ready()
        messages.jobs = deployments.deployed_jobs(client, all_jobs)
        deployments.delete_other_deployments(client, tag, kept=set(messages.jobs))
        page = without_password(os.environ.get("PREFECT_UI_URL") or prefect.page).rstrip("/")

        def has_set_up_alerts() -> bool:
            # A block can be made only while the server runs, so a missing one cannot stop `up`.
            with failures.of("Setting up alerts"):
                set_up_alerts(client, messages.jobs, tag, page)
                return True
            return False

        next_try = math.inf if has_set_up_alerts() else 0.0
        pauses = Pauses(client, messages.jobs)
        when_ready(servers.addresses, jobs, pauses.paused)
        while True:
            servers.require_alive()
            runner.require_alive()
            check_runs()
            with failures.of("Reading which jobs are paused"):
                pauses.poll(say)
            if time.monotonic() > next_try:
                next_try = math.inf if has_set_up_alerts() else time.monotonic() + _RETRY_SECONDS
            unreachable = servers.unreachable()
            for name, service in SERVICES.items():
                cause = "no answer" if name in unreachable else None
                failures.note(f"The {service.title} server", cause)
            time.sleep(_POLL_SECONDS)


class _Failures:
    """Says when something begins to fail and when it works again, and is quiet in between."""

    def __init__(self, say: Say, prefect_api: str) -> None:
        self._say, self._prefect_api, self._failing = say, prefect_api, set[str]()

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
            with explaining_refused_logins(self._prefect_api):
                yield
        except OodlinkError as error:
            self.note(subject, str(error).removesuffix("."))
        except Exception as error:
            # No error here should stop `up`, and with it the scheduled runs.
            first_line = without_password(str(error)).partition("\n")[0][:200]
            self.note(subject, f"{type(error).__name__}: {first_line}")
        else:
            self.note(subject, None)


def _load_jobs(path: Path) -> list["Job"]:
    from oodlink.servers.jobs import load_jobs

    jobs = load_jobs(path)
    for destination in (name for job in jobs for name in job.alerts.to):
        if destination.startswith(FROM_VARIABLE):
            webhook_url(destination)
    return jobs
