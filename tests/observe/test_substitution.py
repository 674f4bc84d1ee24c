from hypothesis import given
from hypothesis import strategies as st

from likewise.core.content import MB, read_content
from likewise.core.observation import Observation, StepOutput
from likewise.observe.processes.spool import spooled
from likewise.observe.substitution import path_substitution
from likewise.table import TABLES

PATHS = path_substitution("/tmp/s", "/src/p")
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
