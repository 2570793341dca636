"""Runs calls to HTCondor in child processes.

The bindings block in C, holding the interpreter's lock, for as long as a daemon stays silent.
Only a process can be given up on.
"""

from __future__ import annotations

import multiprocessing
import signal
import time
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import ExitStack
from multiprocessing.connection import Connection, wait
from typing import Any, Generic, TypeVar

from ..errors import NoAnswer, PoolError, TimedOut

T = TypeVar("T")
_AT_ONCE = 8


class Child(Generic[T]):
    """A forked process that sends back each item that `produce` gives."""

    def __init__(self, what: str, produce: Callable[[], Iterable[T]], timeout: float) -> None:
        self.what = what
        self.timeout = timeout
        self.deadline = time.monotonic() + timeout
        context = multiprocessing.get_context("fork")
        self.pipe, sender = context.Pipe(duplex=False)
        self._process = context.Process(target=self._work, args=(produce, sender), daemon=True)
        self._process.start()
        sender.close()

    def receive(self) -> T:
        """The next item. Raises StopIteration after the last, and TimedOut past the deadline."""
        if not self.pipe.poll(max(0.0, self.deadline - time.monotonic())):
            raise TimedOut(f"{self.what} did not answer within {self.timeout:g} s")
        try:
            item: T | Exception = self.pipe.recv()
        except (EOFError, OSError):
            raise NoAnswer(f"the query to {self.what} crashed") from None
        if isinstance(item, Exception):
            raise item
        return item

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        self.pipe.close()

    def _work(self, produce: Callable[[], Iterable[T]], sender: Connection[Any, Any]) -> None:
        self.pipe.close()
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        ending: Exception = StopIteration()
        try:
            for item in produce():
                sender.send(item)
        except PoolError as error:
            ending = error
        except Exception as error:  # The bindings' exception types differ between releases.
            ending = NoAnswer(f"cannot query {self.what}: {str(error).strip() or repr(error)}")
        sender.send(ending)


def stream(what: str, produce: Callable[[], Iterable[T]], timeout: float) -> Generator[T]:
    """The items that `produce` gives, waiting at most `timeout` for each."""
    child = Child(what, produce, timeout)
    try:
        while True:
            yield child.receive()
            child.deadline = time.monotonic() + timeout
    except StopIteration:
        return
    finally:
        child.stop()


def call(what: str, function: Callable[[], T], timeout: float) -> T:
    (result,) = call_all(what, [function], timeout)
    return result


def call_all(what: str, functions: Iterable[Callable[[], T]], timeout: float) -> list[T]:
    """Runs them side by side, and raises if any fails."""
    with ExitStack() as stack:
        running = []
        for function in functions:
            running.append(Child(what, _once(function), timeout))
            stack.callback(running[-1].stop)
        return [child.receive() for child in running]


def gather(
    kind: str, calls: Mapping[str, Callable[[], T]], timeout: float, grace: float | None = None
) -> tuple[dict[str, T], dict[str, str]]:
    """Runs calls side by side, and gives results and error messages by name.

    With `grace`, the others get only that much longer once one has answered.
    """
    waiting = list(calls)
    running: dict[str, Child[T]] = {}
    results: dict[str, T] = {}
    errors: dict[str, str] = {}
    try:
        while waiting or running:
            while waiting and len(running) < _AT_ONCE:
                name = waiting.pop(0)
                running[name] = Child(f"{kind} {name}", _once(calls[name]), timeout)
            soonest = min(child.deadline for child in running.values())
            ready = wait([child.pipe for child in running.values()], soonest - time.monotonic())
            for name, child in list(running.items()):
                if child.pipe in ready or child.deadline <= time.monotonic():
                    try:
                        results[name] = child.receive()
                    except NoAnswer as error:
                        errors[name] = str(error)
                    running.pop(name).stop()
            if results and grace is not None:
                for child in running.values():
                    child.deadline = min(child.deadline, time.monotonic() + grace)
                    child.timeout = min(child.timeout, grace)
    finally:
        for child in running.values():
            child.stop()
    return results, errors


def _once(function: Callable[[], T]) -> Callable[[], list[T]]:
    return lambda: [function()]
