from itertools import product
from types import NoneType, UnionType
from typing import Literal, Union, get_args, get_origin, get_type_hints

from hypothesis import given
from hypothesis import strategies as st

from likewise.core.content import MB, Blob, read_content
from likewise.core.observation import Cutoff, Effect, Effects, Entry, Integer, Observation, SchemaItem, Sent, StepOutput
from likewise.observe.processes.spool import spooled
from likewise.observe.substitution import path_substitution
from likewise.table import TABLES

PATHS = path_substitution("/tmp/s", "/src/p")
# The texts that no program chooses.
OWN_WORDS = {(Cutoff, "channel"): "result", (SchemaItem, "kind"): "table", (Integer, "type"): "integer"}
OWN_WORDS |= {(Observation, "opened_by"): "a digest", (Entry, "form"): "a comparator", (Sent, "target"): "a stub"}
PIECES = [b"/tmp/s", b"/src/p", b"<", b">", b"sandbox", b"<root", b"<root>", b"<sandbox>", b" (literal)", b"x", b"/"]


@given(st.sets(st.lists(st.sampled_from(PIECES), max_size=4).map(b"".join), min_size=30))
def test_different_bytes_stay_different(texts):
    assert len({PATHS.in_bytes(text) for text in texts}) == len(texts)


def test_only_a_whole_name_is_replaced():
    assert PATHS.in_bytes(b"/src/p/a /src/port /tmp/s.") == b"<root>/a /src/port <sandbox>."


def test_a_large_stream_gives_what_a_small_one_would(tmp_path):
    for shift in range(0, 44, 3):
        data = b"." * (MB - shift) + b"/tmp/s <root> /src/port /src/p" + b"." * 50
        blob = spooled([data], str(tmp_path), memory_limit=0)
        seen = PATHS.in_observation(TABLES, Observation((StepOutput(blob),)), str(tmp_path))
        assert read_content(seen.steps[0].stdout) == PATHS.in_bytes(data) != data


def filled(annotation, text):
    """A value of the type that has `text` in each of its texts, and no field at its default. Unions give one each."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        return [parts[-1]]
    if origin in (Union, UnionType):
        return [value for part in parts if part not in (NoneType, Blob) for value in filled(part, text)]
    if origin is tuple:
        return [tuple(filled(parts[0], text))]
    if origin is dict:
        return [{f"cwd/{at}/{text}": value for at, value in enumerate(filled(parts[1], text))}]
    if hasattr(annotation, "_fields"):
        hints = get_type_hints(annotation).items()
        fields = [filled(hint, OWN_WORDS.get((annotation, name), text)) for name, hint in hints]
        return [annotation(*values) for values in product(*fields)]
    return [{str: text, bytes: text.encode(), int: 7, bool: True, float: 0.5}[annotation]]


def whole_observation(text):
    def fitted(table):
        return table._replace(columns=(text,) * len(table.rows[0]))

    seen = filled(Observation, text)[0]
    return seen._replace(
        files={path: entry._replace(kind="file") for path, entry in seen.files.items()},
        opened={path: entry._replace(kind="file") for path, entry in seen.opened.items()},
        databases={
            path: database._replace(tables={name: fitted(table) for name, table in database.tables.items()})
            for path, database in seen.databases.items()
        },
        effects=Effects((Effect("xattrs", text, 7, f"cwd/{text}"),), ("holes",)),
        answers={str(at): answer for at, answer in enumerate(seen.answers.values())},  # by the case's own queries
    )


def test_a_substitution_reaches_every_text_of_an_observation_and_resets_nothing(tmp_path):
    before, after = whole_observation("/src/p/a"), whole_observation("<root>/a")
    assert all(getattr(before, name) != default for name, default in Observation._field_defaults.items())
    assert repr(PATHS.in_observation(TABLES, before, str(tmp_path))) == repr(after)
