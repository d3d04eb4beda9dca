"""Spreading numbered jobs over a Ray cluster that is already running."""

import logging
import os
import pickle
import re
import socket
import traceback
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, chdir, contextmanager, nullcontext
from dataclasses import dataclass
from functools import lru_cache
from importlib import metadata
from importlib.util import find_spec
from typing import Any, TypeVar

from sandbox.errors import InputError

T = TypeVar("T")
_RETRIES = 5
_TASKS_PER_CPU = 4
_CONNECT_SECONDS = 10
_ADDRESS = re.compile(r"(?:\[(?P<six>[0-9a-fA-F:.]+)\]|(?P<host>[\w.-]+)):(?P<port>[0-9]{1,5})")
_SAME_EVERYWHERE = "Every node needs this release of toolcall-sandbox, and your own files at the same paths."


@dataclass(frozen=True)
class Cluster:
    """A `Spread`. The address is the head node's `HOST:PORT`, or `auto` for the cluster that this machine is in."""

    address: str

    def __post_init__(self) -> None:
        self._head()
        if find_spec("ray") is None:
            raise InputError('--ray needs Ray: pip install "toolcall-sandbox[ray]".')

    def __call__(self, job: Callable[[int], T], count: int) -> Iterator[T]:
        # Plain pickle, as for local processes. Ray's own would copy app classes instead of building them again.
        shipment = metadata.version("toolcall-sandbox"), os.getcwd(), pickle.dumps(job)
        with self._connected() as ray:
            # Inside a list, the reference reaches a task unresolved, and a worker fetches the job only once.
            shipped = [ray.put(shipment)]
            task = ray.remote(max_retries=_RETRIES)(_run)
            flying: deque[Any] = deque()
            start = 0
            try:
                while flying or start < count:
                    cpus = max(1, int(ray.cluster_resources().get("CPU", 0)))  # a cluster can grow
                    size = max(1, min(64, count // (8 * cpus)))
                    while start < count and len(flying) < _TASKS_PER_CPU * cpus:
                        flying.append(task.remote(shipped, range(start, min(start + size, count))))
                        start += size
                    results, error = pickle.loads(ray.get(flying[0]))
                    flying.popleft()
                    yield from results
                    if error:
                        raise error
            except ray.exceptions.WorkerCrashedError:
                cause = f"the same work killed {_RETRIES + 1} Ray workers in a row. Try it without --ray to see why."
                raise InputError(cause) from None
            except ray.exceptions.RayError as error:
                raise InputError(f"the Ray cluster could not do the work. {_SAME_EVERYWHERE}\n{error}") from error
            finally:
                for each in flying:
                    ray.cancel(each)

    def _head(self) -> re.Match[str] | None:
        """Return the address's parts, or None for `auto`. Given some other words, Ray would start a cluster."""
        address = (os.environ.get("RAY_ADDRESS") or "auto") if self.address == "auto" else self.address
        head = _ADDRESS.fullmatch(address)
        if address != "auto" and not (head and int(head["port"]) < 65536):
            source = "--ray" if address == self.address else "RAY_ADDRESS"
            raise InputError(
                f'{source} is a running cluster\'s HOST:PORT or "auto", not "{address}". '
                "For processes on this machine, use --workers."
            )
        return head

    @contextmanager
    def _connected(self) -> Iterator[Any]:
        head = self._head()
        os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
        import ray

        if ray.is_initialized():
            joined = ray.get_runtime_context().gcs_address
            if self.address not in ("auto", joined):
                raise InputError(f'this process is already on the Ray cluster at {joined}. Give that, or "auto".')
            yield ray
            return
        address = head[0] if head else "auto"
        try:
            if head:  # Ray itself would retry for minutes
                socket.create_connection((head["six"] or head["host"], int(head["port"])), _CONNECT_SECONDS).close()
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
            raise InputError(f'cannot join a Ray cluster at "{address}": {error}') from None
        # Ray would announce a lost worker on standard output, which `--json` owns, and has no public switch for that.
        ray._private.worker._worker_logs_enabled = False
        try:
            yield ray
        finally:
            ray.shutdown()
            ray._private.worker._worker_logs_enabled = True


def _run(shipped: list[Any], indexes: range) -> bytes:
    """Return the results up to the first error, and that error. Whatever Ray raises is then the cluster's fault."""
    results = []
    error: Exception | None = None
    try:
        folder, job = _receive(shipped[0])
        with _inside(folder):
            for index in indexes:
                results.append(job(index))
        return pickle.dumps((results, None))
    except (InputError, OSError) as cause:
        error = InputError(f"{cause} (on the Ray node {socket.gethostname()})")
    except Exception:
        error = RuntimeError(f"a job failed on the Ray node {socket.gethostname()}:\n{traceback.format_exc()}")
    return pickle.dumps((results, error))


@lru_cache(maxsize=1)
def _receive(shipped: Any) -> tuple[str, Callable[[int], Any]]:
    import ray

    release, folder, pickled = ray.get(shipped)
    try:
        if release != (installed := metadata.version("toolcall-sandbox")):
            raise InputError(f"it comes from release {release}, and the worker has {installed}")
        with _inside(folder):
            return folder, pickle.loads(pickled)
    except (InputError, ImportError, AttributeError) as error:
        raise InputError(f"the job cannot be loaded: {str(error).rstrip('.')}. {_SAME_EVERYWHERE}") from None


def _inside(folder: str) -> AbstractContextManager[None]:
    """Relative paths, such as a fixture's beside its episode, mean what they meant to the caller."""
    return chdir(folder) if os.path.isdir(folder) else nullcontext()
