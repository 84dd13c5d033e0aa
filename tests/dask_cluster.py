"""A real Dask cluster on loopback, whose workers act as if each had a disk of its own."""

import json
import os
import subprocess
import sys

from tests.waiting import eventually

LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
# A worker may open nothing in the tests' folders but its own home and the shared store.
OWN_DISK = """
import sys

def refuse(event, arguments):
    if event in ("open", "os.listdir", "os.scandir") and str(arguments[0]).startswith({tests!r}):
        if not str(arguments[0]).startswith({allowed!r}):
            raise FileNotFoundError(2, "Not on this machine", arguments[0])

sys.addaudithook(refuse)
"""
NO_OODLINK = "import sys; sys.modules.update(oodlink=None, tasks=None, flows=None, torch=None)\n"


class DaskCluster:
    def __init__(self, folder, before=""):
        """The scheduler cannot import oodlink. `before` is Python that it runs first."""
        self.folder, self.store, self.processes = folder, folder / "store", []
        (folder / "before.py").write_text(NO_OODLINK + before)
        options = "--port", 0, "--scheduler-file", folder / "at.json"
        options += "--preload", folder / "before.py"
        self._start("scheduler", *LOOPBACK, *options, PREFECT_HOME=str(folder / "prefect"))

    def __enter__(self):
        from distributed import Client

        path = self.folder / "at.json"
        eventually(lambda: path.exists() and path.read_text().rstrip().endswith("}"))
        self.address = json.loads(path.read_text())["address"]
        self.client = Client(self.address, set_as_default=False)
        self.flags = "--dask", self.address, "--artifacts", f"file://{self.store}"
        return self

    def __exit__(self, *_):
        self.client.close()
        for process in self.processes:
            process.kill()
            process.wait()

    def add_worker(self, threads=1, before=""):
        """`before` is Python that it runs first."""
        home = self.folder / f"home-{len(self.processes)}"
        home.mkdir()
        own_disk = OWN_DISK.format(
            tests=str(self.folder.parent), allowed=(str(home), str(self.store))
        )
        (home / "before.py").write_text(own_disk + before)
        options = "--no-nanny", "--nthreads", threads, "--memory-limit", 0, "--name", home.name
        options += "--preload", home / "before.py", "--local-directory", home
        process = self._start("worker", self.address, *LOOPBACK, *options, OODLINK_HOME=str(home))
        process.home = home
        eventually(lambda: self.about(process))
        return process

    def workers(self):
        return [process for process in self.processes[1:] if process.poll() is None]

    def about(self, worker):
        found = self.client.scheduler_info(n_workers=-1)["workers"].items()
        return next((at for at, about in found if about["name"] == worker.home.name), None)

    def kill(self, worker):
        worker.kill()
        worker.wait()
        eventually(lambda: not self.about(worker))

    def _start(self, program, *arguments, **variables):
        inherited = {name: value for name, value in os.environ.items() if "PREFECT" not in name}
        with (self.folder / f"{program}-{len(self.processes)}.log").open("w") as log:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "dask", program, *map(str, arguments)],
                env=inherited | variables,
                cwd=variables.get("OODLINK_HOME", self.folder),
                stdout=log,
                stderr=log,
            )
        self.processes.append(process)
        return process
