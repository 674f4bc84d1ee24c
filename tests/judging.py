"""Short ways to write the cases and observations that the judge takes."""

from decimal import Decimal
from functools import partial

from likewise.core.case import Case, Compare, Step, Tolerance
from likewise.core.content import Blob, sha256_of
from likewise.core.declaration import Declaration, Ignore, Mask
from likewise.core.errors import Place
from likewise.core.observation import Database, Entry, Observation, SchemaItem, StepOutput, Table
from likewise.judge import verdict as judging
from likewise.table import TABLES

judge = partial(judging.judge, TABLES)
PLACE = Place("cases.yaml", 3)
FOLDER = Entry("dir", 0o755)


def case(*masks, steps=1, **compare):
    return Case("c", PLACE, (Step(),) * steps, Compare(**compare), masks)


def mask(pattern, replace, *on, **options):
    return Mask(Declaration("mask", "why", PLACE, pattern), frozenset(on or ["stdout"]), pattern, replace, **options)


def ignore(what, *targets):
    return tuple(Ignore(Declaration("ignore", "why", PLACE, target), what, target) for target in targets)


def tolerance(abs="0", rel="0"):
    return Tolerance(Decimal(abs), Decimal(rel))


def blob(folder, data):
    path = folder / sha256_of(data)
    path.write_bytes(data)
    return Blob(sha256_of(data), len(data), str(path))


def run(stdout=b"", stderr=b"", exit=0, files=None, databases=None, **more):
    """Names are relative to cwd. A file is an Entry, or just its content."""
    databases = databases or {}
    tree = {"cwd": FOLDER, "home": FOLDER}
    for name, entry in (dict.fromkeys(databases, b"SQLite format 3\0") | (files or {})).items():
        tree[f"cwd/{name}"] = entry if isinstance(entry, Entry) else Entry("file", 0o644, entry)
    found = {f"cwd/{name}": database for name, database in databases.items()}
    return Observation((StepOutput(stdout, stderr, exit),), tree, found, **more)


def table(columns, *rows, **more):
    return Table(tuple(columns.split()), rows, **more)


def database(*schema, **tables):
    created = [SchemaItem("table", name, name, f"CREATE TABLE {name}(a)") for name in tables]
    return Database((*created, *schema), tables)


def stored(*schema, **tables):
    return run(databases={"a.db": database(*schema, **tables)})


def verdict(ref, port, *masks, **compare):
    """Bytes stand for a run that prints them."""
    ref, port = (side if isinstance(side, Observation) else run(side) for side in (ref, port))
    return judge(case(*masks, steps=len(ref.steps), **compare), [ref], [port])


def status(*sides_and_masks, **compare):
    return verdict(*sides_and_masks, **compare).status


def summaries(*sides_and_masks, **compare):
    return [(it.channel, it.path, it.summary) for it in verdict(*sides_and_masks, **compare).differences]
