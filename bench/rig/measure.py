"""Making load, reading what a process used, and printing figures. It needs Linux."""

import argparse
import asyncio
import json
import math
import resource
import sys
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


def command_line(description: str | None) -> argparse.ArgumentParser:
    class Help(argparse.RawDescriptionHelpFormatter, argparse.ArgumentDefaultsHelpFormatter):
        pass

    epilog = "DELEGANT_BIN is the binary to measure, target/release/delegant unless set. Figures are JSON lines."
    return argparse.ArgumentParser(description=description, epilog=epilog, formatter_class=Help)


def drive(main: Coroutine[object, object, None]) -> None:
    # Each delegation in flight holds a socket or two, here and in the servers, which inherit the limit.
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    try:
        asyncio.run(main)
    except Failure as failure:
        sys.exit(f"failed: {failure}")


class Failure(Exception):
    """What was measured did not do its work, so there is no figure to give."""


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise Failure(otherwise)


def show(**figures: object) -> None:
    rounded = {name: round(value, 2) if isinstance(value, float) else value for name, value in figures.items()}
    print(json.dumps(rounded), flush=True)


def cpu_ms(pid: int) -> float:
    # The id that clock_getcpuclockid(3) gives. /proc counts only hundredths of a second.
    return time.clock_gettime(~pid << 3 | 2) * 1000


def peak_mb(pid: int) -> float:
    """The most memory that a process has had resident, or 0 once it has exited."""
    return status_mb(pid, "VmHWM:")


def resident_mb(pid: int) -> float:
    return status_mb(pid, "VmRSS:")


def status_mb(pid: int, field: str) -> float:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024


def percentile(values: Sequence[float], percent: int) -> float:
    return sorted(values)[math.ceil(len(values) * percent / 100) - 1]


async def timed_ms(work: Awaitable[object]) -> float:
    start = time.perf_counter()
    await work
    return (time.perf_counter() - start) * 1000


def for_seconds(seconds: float) -> Iterator[None]:
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        yield None


async def load(users: int, jobs: Iterable[T], do: Callable[[T], Awaitable[object]]) -> list[float]:
    """Does the jobs, `users` at a time, and returns the milliseconds that each took."""
    remaining = iter(jobs)

    async def user() -> list[float]:
        return [await timed_ms(do(job)) for job in remaining]

    return [took for times in await asyncio.gather(*(user() for _ in range(users))) for took in times]


async def until(what: str, holds: Callable[[], Awaitable[object]], seconds: float = 60) -> None:
    try:
        async with asyncio.timeout(seconds):
            while not await holds():
                await asyncio.sleep(0.1)
    except TimeoutError:
        raise Failure(f"Waited {seconds} s for {what}.") from None
