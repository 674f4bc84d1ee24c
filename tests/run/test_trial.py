from functools import partial

import judging
import pytest

from likewise.core.case import Check
from likewise.core.declaration import Declaration, Pin
from likewise.core.verdict import Status, Verdict
from likewise.run.outcome import run_case
from likewise.run.plan import Options, plan_of
from likewise.run.trial import against_itself, redacted_verdict
from likewise.storage.verdicts import Store


@pytest.fixture
def outcome_of(suite_of, pool, tmp_path):
    """Runs one case. Each side notes its launches in the file `launches`."""

    def run(ref, port, pin=None, **case):
        noting = f"echo %s >> {tmp_path}/launches; %s"
        suite = suite_of(noting % ("ref", ref), noting % ("port", port), [case])
        return pool.call(partial(run_case, plan_of(suite, Options(), pool, Store(suite.root))), (suite.cases[0], pin))

    return run


@pytest.mark.parametrize(
    ("ref", "port", "case", "status", "launches"),
    [
        ("echo a", "echo a", {}, "same", "ref port"),
        ("echo a", "echo b", {}, "differs", "ref port ref"),
        ("echo $$", "echo b", {}, "unstable", "ref port ref"),
        (
            ":",
            ":",
            {"sampled": True, "attempts": 2, "checks": [{"kind": "exit", "value": 0}]},
            "holds",
            "ref ref port port",
        ),
    ],
)
def test_the_reference_runs_again_only_to_confirm_a_difference(outcome_of, tmp_path, ref, port, case, status, launches):
    assert outcome_of(ref, port, **case).verdict.status == status
    assert (tmp_path / "launches").read_text().split() == launches.split()


def test_the_port_does_not_run_once_the_reference_is_cut_off(outcome_of, tmp_path):
    (tmp_path / "launches").touch()
    assert outcome_of("sleep 60", "true", timeout=0.05).verdict.status == "error"
    assert "port" not in (tmp_path / "launches").read_text()


def test_a_pin_holds_for_its_own_difference_alone(outcome_of):
    pin = Pin(Declaration("gap", "later", judging.PLACE), "c0", outcome_of("echo a", "echo b").verdict.pin)
    statuses = [
        outcome_of("echo a", port, pin).verdict.status for port in ("echo b", "echo c", "echo b; exit 1", "echo a")
    ]
    assert statuses == ["known", "differs", "differs", "xpass"]


def test_a_difference_comes_back_as_a_diff_and_is_stored_with_its_values(outcome_of):
    outcome = outcome_of("echo old", "echo new")
    (difference,) = outcome.verdict.differences
    assert (difference.text, difference.ref, difference.port) == ("-old\n+new", b"", b"")
    assert outcome.verdict.group and b'"ref":"old\\n","port":"new\\n"' in outcome.line


def test_no_secret_leaves_the_worker(outcome_of, monkeypatch):
    monkeypatch.setenv("TOKEN", "zebra")
    outcome = outcome_of("echo a $TOKEN | tee $TOKEN", "echo b $TOKEN >&2", secret_env=["TOKEN"])
    assert outcome.verdict.status == "differs"
    assert "zebra" not in repr(outcome) and "<secret:TOKEN>" in repr(outcome)


@pytest.mark.parametrize("to", ["", "> spelt"])
def test_a_pin_does_not_excuse_a_new_difference_in_a_secret(outcome_of, monkeypatch, to):
    def verdict(spelling, pin=None):
        ref, port = f"echo a | tee f >&2; echo %7Aebra-key {to}", f"echo b | tee f >&2; echo {spelling} {to}"
        return outcome_of(ref, port, pin, secret_env=["TOKEN"]).verdict

    monkeypatch.setenv("TOKEN", "zebra-key")
    pin = Pin(Declaration("gap", "later", judging.PLACE), "c0", verdict("%7Aebra-key").pin)
    assert verdict("%7Aebra-key", pin).status == "known"
    changed = verdict("z%65bra-key", pin)
    assert changed.status == "differs" and changed.differences[-1 if to else 0].summary.endswith("a secret is")


def test_the_pin_of_a_difference_in_a_secret_tells_nothing_of_the_secret():
    real = [judging.verdict(secret, secret + b"!")._replace(first_pin="old") for secret in (b"zebra", b"horse")]
    one, other = (redacted_verdict(verdict, Verdict(Status.SAME)) for verdict in real)
    assert one.pin == other.pin and one.first_pin is None


def test_redaction_changes_details_and_never_the_status():
    verdict = redacted_verdict(judging.verdict(b"zebra", b"zebra!"), Verdict(Status.SAME))
    assert verdict.status == "differs" and verdict.pin and "zebra" not in repr(verdict)
    assert [difference.channel for difference in verdict.differences] == ["stdout"]


@pytest.mark.parametrize(("side", "agrees"), [("port", True), ("ref", False), (None, False)])
def test_against_itself_the_reference_is_held_to_its_own_checks(side, agrees):
    case = judging.case()._replace(checks=(Check("stdout_regex", judging.PLACE, side=side, pattern="absent"),))
    assert (against_itself(case, [judging.run(b"a")], [judging.run(b"a")]).status == "same") is agrees
