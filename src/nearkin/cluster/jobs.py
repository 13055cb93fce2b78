"""Independent jobs that share one large input, such as files to score with one model."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from typing import Any, TypeVar

from distributed import Client, Future, KilledWorker

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")

_PATIENCE_SECONDS = 20


def map_on_cluster(
    address: str, function: Callable[[Shared, Item], Result], shared: Shared, items: Iterable[Item]
) -> Iterator[Result]:
    """Yield `function(shared, item)` for each item, in order, from the workers of the scheduler at `address`.

    Each worker gets `shared` once. Only a few items are under way at a time, so memory stays bounded.
    """
    with _connect(address) as client:
        [everywhere] = client.scatter([shared], broadcast=True, hash=False)
        window = 2 * sum(client.nthreads().values())
        under_way: deque[Future] = deque()
        for item in items:
            under_way.append(client.submit(function, everywhere, item, pure=False))
            if len(under_way) > window:
                yield _result(under_way.popleft())
        while under_way:
            yield _result(under_way.popleft())


def _result(job: Future) -> Any:
    try:
        return job.result()
    except KilledWorker as error:
        raise OSError("Every worker that took up the job died. They may need more memory.") from error
    except CancelledError as error:
        raise OSError("The cluster lost its scheduler or all of its workers during the job.") from error


def _connect(address: str) -> Client:
    try:
        client = Client(address, timeout=_PATIENCE_SECONDS, set_as_default=False)
    except OSError as error:
        raise OSError(f"No Dask scheduler answers at {address}. Start one with `dask scheduler`.") from error
    try:
        client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
    except TimeoutError as error:
        client.close()
        raise OSError(f"The scheduler has no workers. Start one with `dask worker {address}`.") from error
    return client
