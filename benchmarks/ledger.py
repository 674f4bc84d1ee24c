"""The speed of `likewise ledger`, on this Python's asyncio. Usage: ledger.py"""

import asyncio
import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from measure import LIKEWISE, Figure, Job, main, median_seconds

SIDE = '[{0}]\ncommand = "echo {0}"\nsources = ["{0}/**/*.py"]\n'


def ledger_job(folder: Path, copies: int) -> Job:
    for side in ("ref", "port"):
        for copy in range(copies):
            shutil.copytree(Path(asyncio.__file__).parent, folder / side / f"asyncio{copy}")
    (folder / "likewise.toml").write_text('cases = ["cases.yaml"]\n' + SIDE.format("ref") + SIDE.format("port"))
    (folder / "cases.yaml").write_text("cases: [{id: only}]")
    argv = [LIKEWISE, "ledger", "--publish", "--json", "-"]
    return Job(argv, folder, lambda done: len(json.loads(done.stdout or "{}").get("symbols", ())) > 900 * copies)


def ledger(folder: Path) -> Iterator[Figure]:
    one, ten = median_seconds(ledger_job(folder / "one", 1), ledger_job(folder / "ten", 10), rounds=3)
    yield Figure("asyncio on both sides, published", one, 3, " s")
    yield Figure("ten times the source", ten / one, 12, "x", f"{ten:.2f} s")


if __name__ == "__main__":
    main(ledger)
