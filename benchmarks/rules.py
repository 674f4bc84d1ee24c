"""The speed and memory of `likewise rules`. Usage: rules.py [NAME...]"""

import json
import random
import sys
from collections.abc import Iterator
from pathlib import Path

from measure import LIKEWISE, Figure, Job, growth_of, main, peak_megabytes, ratio

RULE = """transition rule R{number} {{
  guards {{
    $event.type != "t{number}" -> reject "other event"
    $event.amount > {cap} -> reject "over the cap"
    $event.amount + bps_mul($event.amount, 25) <= $state.balance and $state.open -> admit
    else -> reject "no funds"
  }}
  effects {{ set("account", "balance", $state.balance - $event.amount) emit("log", "paid", $event.amount) }}
}}
"""
ONLY_PARSE = "import json\nwith open('corpus.jsonl') as lines: print(sum(1 for line in lines if json.loads(line)))"


def rules_job(folder: Path, count: int) -> Job:
    """Twenty rules a side, of which four have a lower cap in the new ruleset."""
    for name, cap in (("old", 900), ("new", 800)):
        rules = (RULE.format(number=number, cap=900 if number % 5 else cap) for number in range(20))
        (folder / f"{name}.rules").write_text("".join(rules))
    chance = random.Random(0)
    with open(folder / "corpus.jsonl", "w") as corpus:
        for number in range(count):
            event = {"type": f"t{chance.randrange(20)}", "amount": chance.randrange(1000)}
            state = {"balance": chance.randrange(2000), "open": True}
            corpus.write(json.dumps({"id": f"event-{number}", "event": event, "state": state, "epoch": 1}) + "\n")
    argv = [LIKEWISE, "rules", "old.rules", "new.rules", "--corpus", "corpus.jsonl", "--scope", "*"]
    return Job(argv, folder, lambda done: done.returncode == 0 and f"{count:,} events: " in done.stdout)


def speed(folder: Path) -> Iterator[Figure]:
    parse = Job([sys.executable, "-c", ONLY_PARSE], folder, lambda done: done.stdout == "100000\n")
    yield ratio("100,000 events against only json.loads", rules_job(folder, 100_000), parse, most=5, rounds=5)


def growth(folder: Path) -> Iterator[Figure]:
    (folder / "small").mkdir()
    jobs = rules_job(folder, 100_000), rules_job(folder / "small", 10_000)
    yield from growth_of("100,000 events against 10,000", *jobs)


def memory(folder: Path) -> Iterator[Figure]:
    yield Figure("1,000,000 events", peak_megabytes(rules_job(folder, 1_000_000)), 400, " MB")


if __name__ == "__main__":
    main(speed, growth, memory)
