"""Comparing all that `subject` prints in a script, wherever the script sends it."""

import re
from collections.abc import Sequence

from likewise.core.case import Case, Comparator, Step
from likewise.core.verdict import Verdict

# Put before a script, it keeps a copy of what each `subject` prints and how it ends.
# The copy goes on when its reader has left, since where that happens is chance, and so its size needs a limit.
_OVERHEAR = """\
mkdir -p "$TMPDIR/.heard" && cat >"$TMPDIR/.heard/subject" <<'END' && chmod +x "$TMPDIR/.heard/subject"
#!/bin/sh
here=${0%/*}
{ PATH=${PATH%%"$here:"*}${PATH#*"$here:"} subject "$@"; echo $? >"$here/$$.exit"; } |
    (trap '' PIPE XFSZ; ulimit -f 50000; tee "$here/$$.part" 2>/dev/null)
mv "$here/$$.part" "$here/$$.out"
exit "$(cat "$here/$$.exit")"
END
PATH=$TMPDIR/.heard:$PATH
"""
_RETELL = Step(shell='cd "$TMPDIR/.heard" && awk 1 *.out *.exit', compare={"stdout": Comparator("unordered")})
_SIGNALS = re.compile(r"\b(?:p?kill|killall)\b")  # which would reach the listener, and not the program


def overheard(case: Case, scripts: Sequence[Step]) -> Case | None:
    """The case with a last step that retells what was printed in these of its steps. None if it can hear none."""
    audible = [step for step in scripts if step.mode == "pipe" and step.keys is None]
    if not (audible := [step for step in audible if not _SIGNALS.search(step.shell or "")]):
        return None
    steps = (step._replace(shell=f"{_OVERHEAR}{step.shell}") if step in audible else step for step in case.steps)
    return case._replace(steps=(*steps, _RETELL), checks=())


def as_retold(verdict: Verdict, case: Case) -> Verdict | None:
    """The verdict on an overheard case, if what was retold differs. Any other difference may come of listening."""
    told = tuple(each for each in verdict.differences if (each.channel, each.step) == ("stdout", len(case.steps) - 1))
    return verdict._replace(differences=tuple(each._replace(step=None) for each in told)) if told else None
