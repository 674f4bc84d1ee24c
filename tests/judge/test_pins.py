"""Whatever the port did on a channel that differs is in the pin: change any of it, and the pin no longer holds."""

from hypothesis import given
from hypothesis import strategies as st
from judging import PLACE, judge, run

from likewise.core.case import Call, Case, Check, Step
from likewise.core.observation import Cutoff, StepOutput

TEXT = st.sampled_from([b"", b"a", b"b"])
OUTPUT = st.tuples(TEXT, TEXT, st.sampled_from([0, 1])).map(lambda fields: StepOutput(*fields))
FILES = st.dictionaries(st.sampled_from(["f", "g"]), TEXT)
FINE = StepOutput(b"ref", b"ref")
LAST = Check("stdout_regex", PLACE, side="port", pattern="never")


def seen(steps, files, **more):
    return run(files=files, **more)._replace(steps=tuple(steps))


def two(strategy):
    return st.tuples(strategy, strategy).filter(lambda pair: pair[0] != pair[1])


def assert_told_apart(case, ref, ports):
    first, second = (judge(case, [ref], [port]) for port in ports)
    assert (first.status, second.status) == ("differs", "differs")
    assert first.pin != second.pin
    assert first.differences != second.differences


@given(two(st.tuples(OUTPUT, OUTPUT, FILES)), st.booleans())
def test_a_plain_pin_and_one_with_a_failed_check(deeds, checked):
    case = Case("c", PLACE, (Step(), Step()), checks=(LAST,) if checked else ())
    assert_told_apart(case, seen([FINE, FINE], {}), [seen(steps, files) for *steps, files in deeds])


@given(two(st.tuples(OUTPUT, TEXT, TEXT, FILES)))
def test_a_pin_on_a_time_out(deeds):
    hung = Cutoff(1, "timed out after 1 s")
    ports = [seen([first, StepOutput(out, err, None)], files, cutoff=hung) for first, out, err, files in deeds]
    assert_told_apart(Case("c", PLACE, (Step(),) * 3), seen([FINE] * 3, {}), ports)


@given(two(st.tuples(st.sampled_from([b"1", b"2"]), TEXT, st.sampled_from(["gone", "no form"]), FILES)))
def test_a_pin_on_a_probes_fault(deeds):
    def reply(value):
        return StepOutput(result=b'{"value": %s}' % value)

    ports = [
        seen([reply(value), StepOutput(out, exit=None)], files, cutoff=Cutoff(1, said, "result", "unanswered", said))
        for value, out, said, files in deeds
    ]
    assert_told_apart(Case("c", PLACE, (Step(call=Call("f")),) * 2), seen([reply(b"0")] * 2, {}), ports)


@given(two(st.tuples(OUTPUT, st.sampled_from([1, 2]), OUTPUT, FILES)))
def test_a_pin_on_a_failed_shared_step(deeds):
    ports = [seen([first, StepOutput(exit=status), last], files) for first, status, last, files in deeds]
    case = Case("c", PLACE, (Step(), Step(by="port"), Step()))
    assert_told_apart(case, seen([FINE, StepOutput(exit=1), FINE], {}), ports)


@given(two(st.sets(st.sampled_from("abc"), max_size=2)))
def test_a_pin_on_a_sampled_case(printed):
    checks = tuple(Check("stdout_regex", PLACE, pattern=letter) for letter in "abc")
    case = Case("c", PLACE, (Step(),), checks=checks, sampled=True)
    assert_told_apart(case, run(b"abc"), [run("".join(sorted(letters)).encode()) for letters in printed])


def test_no_pin_holds_a_wording_or_a_time_limit():
    case = Case("c", PLACE, (Step(),))
    ports = [run(exit=None, cutoff=Cutoff(0, reason)) for reason in ("timed out after 1 s", "took longer than 2 s")]
    assert len({judge(case, [run()], [port]).pin for port in ports}) == 1


def test_a_check_that_fails_only_now_and_then_does_not_unsettle_a_pin():
    checks = tuple(Check("stdout_regex", PLACE, pattern=letter) for letter in "ab")
    case = Case("c", PLACE, (Step(),), checks=checks, sampled=True, attempts=2)
    pins = [judge(case, [run(b"ab")] * 2, [run(b"b"), run(second)]).pin for second in (b"b", b"")]
    assert pins[0] == pins[1]
