"""Rules that hide most of the faults planted in a channel."""

from collections.abc import Collection, Iterator
from functools import cache
from itertools import islice

from likewise.audit.bare_cells import bare_cell_faults
from likewise.audit.baseline import agree
from likewise.audit.faults import (
    Fault,
    comparator_name_at,
    fault_for_value,
    faults_in,
    line_of,
    spread,
    texts_of,
    words_of,
)
from likewise.audit.findings import Remark
from likewise.core.case import Case
from likewise.core.declaration import Ignore, Mask
from likewise.core.observation import Observation
from likewise.core.text import counted, visible
from likewise.judge.steadying import Rule
from likewise.run.trial import against_itself
from likewise.table import TABLES

_MOST_FAULTS, _MOST_TEXTS, _FAULTS_IN_A_FILE, _EXAMPLES = 40, 400, 12, 3
_PRINTED = ("stdout", "stderr", "result", "response")


def broad_masks(case: Case, seen: Observation, other: Observation, only: Collection[str] = ()) -> Iterator[Remark]:
    """A finding for each such rule, in all channels or `only` some. `other` is a run that tells what is volatile."""
    case = case._replace(checks=())
    used = against_itself(case, [seen], [seen]).used
    rules = [rule for rule in _rules(case) if rule.declaration in used]
    for channel in TABLES.channels:
        for word in channel.masks:
            ignores = channel.ignores if word == channel.name else ()
            if "json" in ignores and word != "result":  # what holds a document may hold a table
                ignores = (*ignores, "column")
            reaching = [rule for rule in rules if (word in rule.on if isinstance(rule, Mask) else rule.what in ignores)]
            if not reaching or (only and word not in only):
                continue
            remarks = list(_in_channel(case, seen, other, word, reaching))
            if word == "response" and not remarks:  # headers must not outweigh a body that is hidden whole
                remarks = list(_in_channel(case, seen, other, word, reaching, only_content=True))
            yield from remarks


def _in_channel(
    case: Case, seen: Observation, other: Observation, channel: str, rules: list[Rule], *, only_content: bool = False
) -> Iterator[Remark]:
    faults, every = _faults(case, seen, other, channel, only_content), _rules(case)

    @cache
    def hidden(at: int, *under: Rule) -> bool:
        ruled, planted = _under(case, under), faults[at].planted()
        if seen.databases and channel in _PRINTED:  # most faults show without those, which take longest to compare
            quick = ruled._replace(compare=ruled.compare._replace(databases=False))
            if against_itself(quick, [seen], [planted]).differences:
                return False
        return agree(ruled, seen, planted)

    for rule in rules:
        tried = [at for at, fault in enumerate(faults) if not _is_unfair(rule, fault, seen, other)]
        half = (len(tried) + 1) // 2  # once so many have shown, the rest cannot be a majority
        if len(list(islice((at for at in tried if not hidden(at, *every)), half))) == half:
            continue
        # What a case without rules would not report either is not compared, and does not count.
        fair = [at for at in tried if not (hidden(at, *every) and hidden(at))]
        missed = [at for at in fair if hidden(at, *every)]
        rest = [each for each in every if each is not rule]
        missed = [at for at in missed if hidden(at, rule) or not hidden(at, *rest)]
        if 2 * len(missed) > len(fair):
            what = f"the mask {rule.pattern}" if isinstance(rule, Mask) else f"ignoring {rule.what} {rule.target}"
            heading = f"{visible(what)} ({rule.declaration.place}) hides {len(missed)} of "
            heading += f"{counted(len(fair), 'fault')} planted in {channel}, as in"
            examples = list(dict.fromkeys(line_of(faults[at]) for at in missed))
            yield Remark("broad-mask", "\n".join([heading, *examples[:_EXAMPLES]]))


def _faults(case: Case, seen: Observation, other: Observation, channel: str, only_content: bool) -> list[Fault]:
    lasting = {word for text in texts_of(case, other, channel) for word in words_of(text.text)}
    faults: list[Fault] = []
    texts = [text for text in texts_of(case, seen, channel) if text.is_content or not only_content]
    for text in spread(texts, _MOST_TEXTS):
        found = faults_in(text, lasting, comparator_name_at(case, channel, text.where, text.text))
        if channel == "databases":
            faults.append(fault_for_value(found or [Fault(text, (0, 0), "~")]))
        else:  # one large file must not outweigh the rest
            faults += spread(found, _FAULTS_IN_A_FILE) if channel == "files" else found
    chosen = list(spread(faults, _MOST_FAULTS))
    if channel == "databases":  # as densely as the others, and beside them, so that they crowd out no test of a mask
        bare = list(bare_cell_faults(seen, other))
        chosen += spread(bare, min(_MOST_FAULTS, _MOST_FAULTS * len(bare) // max(len(faults), 1)))
    return chosen


def _is_unfair(rule: Rule, fault: Fault, seen: Observation, other: Observation) -> bool:
    """Whether the fault is no test of the rule: it is beyond any mask, or an ignore hides what does vary."""
    if isinstance(rule, Mask):
        return not fault.is_maskable
    if not rule.target.strip("$.*/[]"):
        return False
    if rule.what == "header" and rule.target.lower() != "set-cookie":  # it names what it hides, however long that is
        return True
    path = fault.text.where
    return fault.volatile or (rule.what == "file" and seen.files.get(path) != other.files.get(path))


def _rules(case: Case) -> list[Rule]:
    return [*case.masks, *case.ignores]


def _under(case: Case, rules: tuple[Rule, ...]) -> Case:
    masks = tuple(rule for rule in rules if isinstance(rule, Mask))

    def kept(own: tuple[Ignore, ...]) -> tuple[Ignore, ...]:
        return tuple(ignore for ignore in own if ignore in rules)

    steps = tuple(
        step._replace(compare=step.compare | {"ignore": kept(step.compare["ignore"])})
        if "ignore" in step.compare
        else step
        for step in case.steps
    )
    return case._replace(masks=masks, steps=steps, compare=case.compare._replace(ignore=kept(case.compare.ignore)))
