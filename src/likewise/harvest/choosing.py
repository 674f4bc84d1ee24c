"""Which of the faithful uses to write: each chain once in a case, and under `--most`, varied ones."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from likewise.harvest.uses import Draft, Use, chains_of, key_of


def marks_of(draft: Draft) -> dict[int, str]:
    """What identifies each chain of a draft from one harvest to the next."""
    return {chain: key_of(draft.name, [use.key for use in uses]) for chain, uses in chains_of(draft.uses).items()}


def with_chains(draft: Draft, chains: Collection[int]) -> Draft:
    return draft._replace(uses=tuple(use for use in draft.uses if use.chain in chains))


def without_known(drafts: Sequence[Draft], known: Collection[str]) -> list[Draft]:
    """What earlier harvests have not written."""
    return [
        with_chains(draft, {chain for chain, mark in marks_of(draft).items() if mark not in known}) for draft in drafts
    ]


def without_repeats(drafts: Sequence[Draft]) -> list[Draft]:
    """One of the drafts that would give the same case, with the tests of them all."""
    distinct: dict[tuple[str, ...], Draft] = {}
    for draft in drafts:
        first = distinct.setdefault(marks := tuple(marks_of(draft).values()), draft)
        distinct[marks] = first._replace(tests=tuple(sorted({*first.tests, *draft.tests})))
    return [draft for draft in distinct.values() if draft.uses]


def most_varied(drafts: Sequence[Draft], most: int) -> list[Draft]:
    """The drafts with at most so many chains for each family. A chain belongs to the family of its last use."""
    families: dict[str, dict[tuple[int, int], list[Use]]] = defaultdict(dict)
    for at, draft in enumerate(drafts):
        for chain, uses in chains_of(draft.uses).items():
            families[uses[-1].family][at, chain] = uses
    chosen: dict[int, set[int]] = defaultdict(set)
    for chains in families.values():
        in_order = sorted(chains, key=lambda place: (len(chains[place]), chains[place][-1].key))
        unseen = {place: {trait for use in chains[place] for trait in use.traits} for place in in_order}
        for _ in range(min(most, len(chains))):
            at, chain = max(unseen, key=lambda place: len(unseen[place]))
            chosen[at].add(chain)
            covered = unseen.pop((at, chain))
            for traits in unseen.values():
                traits -= covered
    return [with_chains(draft, chosen[at]) for at, draft in enumerate(drafts)]
