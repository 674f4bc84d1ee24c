"""The `tests` and `symbols` of harvested cases. Only what the ledger knows is claimed, since it refuses the rest."""

from collections.abc import Iterable

from likewise.core.errors import LikewiseError
from likewise.core.suite import Suite
from likewise.harvest.inside.hook import without_phase
from likewise.ledger.inventory import take_inventory
from likewise.ledger.surface import Surface
from likewise.ledger.symbols import Symbol, SymbolIndex
from likewise.ledger.test_map import build_test_map
from likewise.workers.pool import Pool


def test_named(running: str) -> str:
    """A test function's id, from what pytest says is running: `a.py::test_b[1] (call)`."""
    return without_phase(running).partition("[")[0]


class Claims:
    """Turns the tests and the functions or flags that a harvest saw into the names that the ledger has for them."""

    def __init__(self, suite: Suite, side: str) -> None:
        self.notes: list[str] = []
        self._names_any_test = side == "ref" and not suite.ledger.tests
        self._tests: dict[str, list[str]] = {}  # the files that have a test, by its class and name
        symbols: list[Symbol] = []
        ledger = suite.ledger
        try:
            for group in build_test_map(suite.root, ledger.tests, ledger.place, (), (), (), ()).groups:
                for name in group.tests:
                    path = [*group.name.split("."), name] if group.kind == "class" else [name]
                    self._tests.setdefault("::".join(path), []).append(group.file)
            if ledger.configured:
                with Pool(suite.root) as pool:
                    symbols = take_inventory(Surface(suite.ref, suite, pool)).symbols
        except LikewiseError as refusal:
            self.notes.append(f"the cases claim no symbols, since the ledger cannot be taken: {refusal.problems[0]}")
        self._symbols = SymbolIndex(symbols)

    def tests(self, running: Iterable[str]) -> tuple[str, ...]:
        ids = {test_named(each) for each in running}
        return tuple(sorted(ids if self._names_any_test else {known for id in ids for known in self._known_as(id)}))

    def symbols(self, names: Iterable[str]) -> tuple[str, ...]:
        meanings = map(self._symbols.named, set(names))
        return tuple(sorted(str(found[0]) for found in meanings if len(found) == 1))

    def _known_as(self, id: str) -> list[str]:
        """The ledger's id for a runner's, whose paths may start above the config's folder or below it."""
        file, _, name = id.partition("::")
        files = self._tests.get(name, [])
        alike = [each for each in files if f"/{each}".endswith(f"/{file}") or file.endswith(f"/{each.lstrip('./')}")]
        alike = [file] if file in alike else alike
        return [f"{alike[0]}::{name}"] if len(alike) == 1 else []
