"""The one place where a declared difference changes a verdict."""

from likewise.core.case import Case
from likewise.core.declaration import Pin
from likewise.core.verdict import Status, Verdict


def apply_declarations(verdict: Verdict, case: Case, pin: Pin | None) -> Verdict:
    """The verdict under the case's pin, or else its `expected_fail`. Nothing excuses `error` or `unstable`."""
    declared = pin.declaration if pin else case.expected_fail
    if declared is None:
        return verdict
    if verdict.status in (Status.SAME, Status.HOLDS):
        reason = f"it no longer differs: remove the declaration at {declared.place}"
        return verdict._replace(status=Status.XPASS, declared=declared, reason=reason)
    if verdict.status is not Status.DIFFERS:
        return verdict
    if pin and pin.digest not in (verdict.pin, verdict.first_pin):
        return verdict._replace(reason=f"the difference has changed since it was accepted at {declared.place}")
    if pin and pin.digest != verdict.pin:
        note = "its pin is an older release's, and may excuse more than was shown; `likewise accept` renews it"
        verdict = verdict._replace(notes=(*verdict.notes, note))
    return verdict._replace(status=Status.KNOWN, declared=declared)
