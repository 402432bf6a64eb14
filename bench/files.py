"""How a library fares as it grows tenfold, and how much memory large uploads take when they come at once.

The server downloads the embedding model unless DELEGANT_MODEL_DIR holds it. Embedding 10,000 pages takes minutes.
"""

import random
import time
from urllib.parse import quote

from rig.measure import command_line, cpu_ms, drive, load, peak_mb, percentile, require, resident_mb, show, until
from rig.team import bench
from search import sentence

PAGES_IN_DOCUMENT = 50
SENTENCES_ON_PAGE = 20
UPLOAD_BYTES = 25 << 20


def document() -> bytes:
    pages = (" ".join(sentence() for _ in range(SENTENCES_ON_PAGE)) for _ in range(PAGES_IN_DOCUMENT))
    return "\n\n".join(pages).encode()


async def library(pages: int, sample: int) -> None:
    documents = [document() for _ in range(pages // PAGES_IN_DOCUMENT)]
    async with bench() as on:
        (await on.team.send("PUT", "/libraries/runbooks", {})).ok()

        async def add(number: int) -> None:
            (await on.team.send("PUT", f"/libraries/runbooks/documents/{number}.md", documents[number])).ok()

        async def is_by_meaning() -> bool:
            found = await on.team.get(f"/libraries/runbooks/search?limit=8&q={quote(sentence())}")
            return bool(found["method"] == "semantic" and found["items"])

        async def search(_: int) -> None:
            require(await is_by_meaning(), "An answer went by keywords.")

        began = time.monotonic()
        await load(1, range(len(documents)), add)
        stored = time.monotonic()
        await until("every passage to have its vector", is_by_meaning, seconds=3600)
        embedded = time.monotonic()
        times = await load(1, range(sample), search)
        show(
            pages=pages,
            stored_s=stored - began,
            embedded_s=embedded - began,
            cpu_s=cpu_ms(on.node.pid) / 1000,
            p50_ms=percentile(times, 50),
            p99_ms=percentile(times, 99),
            peak_mb=peak_mb(on.node.pid),
        )


async def uploads(count: int) -> None:
    # Text, because a file that can be read is stored twice: as it came, and as a model is shown it.
    files = [random.Random(seed).randbytes(UPLOAD_BYTES // 2 - 1).hex().encode() + b"\r\n" for seed in range(count)]
    async with bench() as on:

        async def upload(number: int) -> None:
            stored = (await on.team.send("POST", f"/files?name={number}.txt", files[number])).json()
            require(stored["problem"] is None, "A file was not read.")

        before = resident_mb(on.node.pid)
        times = await load(count, range(count), upload)
        show(uploads=count, slowest_ms=max(times), added_mb=peak_mb(on.node.pid) - before)


async def main(pages: int, at_once: int, sample: int) -> None:
    await uploads(at_once)
    await library(pages // 10, sample)
    await library(pages, sample)


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("--pages", type=int, default=10_000, help="of 20 sentences, or about 2,000 characters")
    parser.add_argument("--at-once", type=int, default=10, help="uploads of 25 MiB")
    parser.add_argument("--sample", type=int, default=200, help="searches in each measurement")
    drive(main(**vars(parser.parse_args())))
