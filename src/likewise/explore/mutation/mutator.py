"""What exploring needs to know of a step kind. Files, stdin and stubs are changed for every kind, in `cases.py`."""

from collections.abc import Iterator

from likewise.core.case import Case, Step
from likewise.explore.mutation.features import features_of_text
from likewise.explore.mutation.supply import Supply


class Mutator:
    """The ways to change the steps of one kind. A subclass needs `kind`, `texts`, `mutated` and `shown`."""

    kind: str  # the name of its StepKind

    def texts(self, step: Step) -> list[str]:
        """What the step hands its side, decoded. They are words for other mutants, and may name no outside path."""
        raise NotImplementedError

    def mutated(self, step: Step, supply: Supply) -> Step:
        """The step with one small change, or as it is. All chance must come from the supply."""
        raise NotImplementedError

    def mutated_within(self, case: Case, at: int, supply: Supply) -> Case:
        """The case with that step mutated. A kind whose steps depend on each other may change the later ones too."""
        return case._replace(steps=(*case.steps[:at], self.mutated(case.steps[at], supply), *case.steps[at + 1 :]))

    def awkward(self, step: Step) -> Iterator[Step]:
        """The step with each of the `awkward_texts` in place of one of its texts."""
        return iter(())

    def shown(self, step: Step) -> str:
        """The step in a few words, for the heading of a finding."""
        raise NotImplementedError

    def subject(self, step: Step) -> str:
        """What the step exercises, such as a function. Each gets its share of the search, and its own findings."""
        return ""

    def features(self, step: Step) -> set[str]:
        """What is remarkable in the step. Shrunk cases with the same features are taken to have one cause."""
        return {feature for text in self.texts(step) for feature in features_of_text(text)}

    def smaller(self, step: Step) -> Iterator[Step]:
        """Steps that are shorter or plainer, the boldest first. No chain of them may lead back to the step."""
        return iter(())

    def situations(self, step: Step) -> Iterator[tuple[str, Step]]:
        """The same step in awkward surroundings, each with words that say which: "with stdin closed"."""
        return iter(())

    def can_share_a_run(self, step: Step) -> bool:
        """Whether many such steps may be tried in one run of a side, since starting it costs more than they do."""
        return False
