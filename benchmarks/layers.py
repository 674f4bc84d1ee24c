"""The speed of `likewise layers` on a table of 25 intervals. Usage: layers.py"""

import json
import random
import subprocess
from collections.abc import Iterator
from pathlib import Path

from measure import LIKEWISE, Figure, Finished, Job, Unmeasurable, main, median_seconds

COMMAND = [LIKEWISE, "layers", "--json", "-"]
CONFIG = """\
[layers]
rows = "rows.json"
[layers.aggregate]
published = "table.json"
baseline = "cell-0"
seed = 1
draws = 10000
[layers.aggregate.measures]
a = { median = "a" }
b = { median = "b" }
c = { median = "c" }
d = { median = "d" }
e = { rate = "e" }
"""


def generate(folder: Path) -> None:
    """Six cells of ten runs. The table is likewise's own, so this archive measures speed alone."""
    pick = random.Random(1)
    rows = [
        {"id": run, "cell": f"cell-{run % 6}", "e": pick.random() < 0.5} | {key: pick.randrange(9999) for key in "abcd"}
        for run in range(60)
    ]
    (folder / "rows.json").write_text(json.dumps(rows))
    (folder / "likewise.toml").write_text(CONFIG)
    (folder / "table.json").write_text("{}")
    done = subprocess.run(COMMAND, cwd=folder, capture_output=True, text=True)
    if done.returncode != 1:
        raise Unmeasurable(f"the generated rows gave no table\n{done.stderr}")
    (folder / "table.json").write_text(json.dumps(json.loads(done.stdout)["layers"][0]["table"]))


def aggregate(folder: Path) -> Iterator[Figure]:
    generate(folder)
    intervals = json.loads((folder / "table.json").read_bytes())

    def reproduced(done: Finished) -> bool:
        if done.returncode:
            return False
        (layer,) = json.loads(done.stdout)["layers"]
        return bool(layer["matched"] == 25 and layer["table"] == intervals)

    (seconds,) = median_seconds(Job(COMMAND, folder, reproduced))
    yield Figure("25 intervals of 10,000 draws", seconds, 1, " s")


if __name__ == "__main__":
    main(aggregate)
