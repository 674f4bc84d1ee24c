"""The table of comparators. Each turns two contents into two texts, which are equal only if the contents agree."""

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache, partial
from importlib import import_module
from typing import NamedTuple

from likewise.core.case import Case, Comparator, Option
from likewise.core.content import MEMORY_LIMIT, Content, read_content, sha256_of
from likewise.core.declaration import Declaration
from likewise.core.text import to_text, visible
from likewise.judge.comparators.compared import Compared, Ignores, Options
from likewise.judge.masks.masker import UNSPELL, Masked, Tagged


class Method(NamedTuple):
    """A built-in comparator. `function` is `module:name` in this folder, and is imported when it is first used.

    It is called with both contents, the options that are set (`tolerance` always is, perhaps to None) and the case's
    ignores of values and columns. It returns a Compared.

    `check` names a cheaper function of the same module for one content that both sides have, whose Compared counts
    only for its note and its used ignores. With `spells_alone`, a side's text is the same whatever the other side is,
    except after a note, or for the port under a tolerance.
    """

    function: str
    options: dict[str, Option] = {}
    check: str = ""
    spells_alone: bool = False


_INNER = ("json", "column")  # the sorts of ignore that look into a content
_TOLERANCE = {"tolerance": Option("tolerance", "How far numbers may differ.")}
_VALUES = _TOLERANCE | {"unordered": Option("json_paths", "JSONPaths of arrays whose order does not count.")}
_CELLS = _TOLERANCE | {
    "key": Option("names", "The column or columns that tell rows apart, which may then come in any order."),
    "columns": Option("tolerances", "A tolerance for each of these columns."),
}
_SEPARATOR = {"separator": Option("separator", "The character between cells; a comma if left out.")}
_INDENTATION = {"ignore_indentation": Option("flag", "Leaves out line breaks and indentation between elements.")}
_CONTAINER = {"ignore_container": Option("flag", "Lets a zip file agree with a tar file that has the same members.")}
_BUILT_IN = {
    "bytes": Method("plain:compare_bytes"),
    "json": Method("json_values:compare_document", _VALUES, check="check_document", spells_alone=True),
    "jsonl": Method("json_values:compare_lines", _VALUES, check="check_lines", spells_alone=True),
    "unordered": Method("plain:compare_unordered"),
    "presence": Method("plain:compare_presence"),
    "screen": Method("screen:compare"),
    "csv": Method("csv_cells:compare", _CELLS | _SEPARATOR, check="check"),
    "numbers": Method("numbers:compare", _TOLERANCE, check="check"),
    "xml": Method("xml_tree:compare", _INDENTATION, spells_alone=True),
    "yaml": Method("yaml_values:compare", _VALUES, spells_alone=True),
    "archive": Method("packed.archive:compare", _CONTAINER),
    "npy": Method("packed.npy:compare", _TOLERANCE),
    "parquet": Method("packed.parquet:compare", _CELLS),
    "image": Method("packed.image:compare", _TOLERANCE),
}


@cache
def _function(name: str) -> Callable[[Content, Content, Options, Ignores], Compared]:
    """A comparator by name. Built-in ones come first: finding plugins is slow, and none may replace one."""
    if name in _BUILT_IN:
        module, _, function = _BUILT_IN[name].function.partition(":")
        return getattr(import_module(f"{__package__}.{module}"), function)  # type: ignore[no-any-return]
    from likewise.judge.comparators import plugins

    return partial(plugins.compare, name)


def _options(name: str) -> Collection[str]:
    if name in _BUILT_IN:
        return _BUILT_IN[name].options
    from likewise.judge.comparators import plugins

    return tuple(plugins.load(name).options)


class _OptionNames(Mapping[str, Collection[str]]):
    def __getitem__(self, name: str) -> Collection[str]:
        if name not in _BUILT_IN and name not in _all_names():
            raise KeyError(name)
        return _options(name)

    def __iter__(self) -> Iterator[str]:
        return iter(_all_names())

    def __len__(self) -> int:
        return len(_all_names())


def _all_names() -> list[str]:
    from likewise.judge.comparators import plugins

    return list(_BUILT_IN | plugins.installed())


def comparator_options() -> Mapping[str, Collection[str]]:
    """Each comparator's options: an Option by name for a built-in one, and only the names for a plugin.

    Looking a plugin up loads it, which may raise a LikewiseError.
    """
    return _OptionNames()


def takes_tolerance(comparator: Comparator) -> bool:
    return "tolerance" in _options(comparator.name)


class Comparison:
    """A case's `compare` at work. It collects the rules that matched and the notes for the reader."""

    def __init__(self, case: Case, *, sides_are_equal: bool = False) -> None:
        self.case, self.compare = case, case.compare
        self.used: set[Declaration] = set()
        self.notes: list[str] = []
        self.details: list[str] = []
        self.masked: Masked = {}
        self._spelt: dict[object, Content] = {}  # the texts of contents that differ, which the pin needs again
        self.json_ignores = tuple(ignore for ignore in case.compare.ignore if ignore.what == "json")
        self.inner_ignores = tuple(ignore for ignore in case.compare.ignore if ignore.what in _INNER)
        # Equal sides agree under any mask, so their large contents need masking only for an ignore to look into them.
        self.skims = sides_are_equal and not any(ignore.what in _INNER for ignore in case.ignores)

    def of_step(self, at: int) -> "Comparison":
        """The comparison under a step's own `compare`. Its used rules and its notes are this one's."""
        step = self.case.steps[at]
        if not step.compare:
            return self
        own = Comparison(self.case._replace(compare=self.case.compare_of(step)))
        own.case, own.used, own._spelt = self.case, self.used, self._spelt
        own.notes, own.details = self.notes, self.details
        return own

    def mismatch(self, comparator: Comparator, ref: Content, port: Content, name: str) -> Compared | None:
        """Both texts, unless the contents agree. `name` is what a note calls them."""
        compared = self._checked(comparator, ref) if ref == port else self._run(comparator, ref, port)
        if compared.note:
            self.notes.append(f"{visible(name)} {compared.note}")
        if compared.detail:
            self.details.append(f"{visible(name)}: {compared.detail}")
        if compared.ref == compared.port:
            return None
        if comparator.name in _BUILT_IN and _BUILT_IN[comparator.name].spells_alone and not compared.note:
            self._spelt[self._key(comparator, ref)] = compared.ref
            if not self._options_of(comparator)["tolerance"]:
                self._spelt[self._key(comparator, port)] = compared.port
        return compared

    def canonical(self, comparator: Comparator, content: Content) -> Content:
        """One side's content, without what the comparator disregards."""
        return self._known(comparator, content) or self._run(comparator, content, content).ref

    def tagged_texts(self, comparator: Comparator, content: Content) -> list[str]:
        """The texts in which numbered masks count their matches, as the comparator sees them: JSON has sorted keys."""
        if not isinstance(content, Tagged):
            return []
        if comparator.name == "bytes":
            return [content.text]
        if comparator.name == "unordered":
            return content.text.split("\n")
        return [to_text(read_content(self.canonical(comparator, bytes(content)))).translate(UNSPELL)]

    def ignores(self, what: str, applies: Callable[[str], bool]) -> bool:
        """Whether an ignore of this sort has a target that `applies`. Those that do count as used."""
        hits = [ignore.declaration for ignore in self.compare.ignore if ignore.what == what and applies(ignore.target)]
        self.used.update(hits)
        return bool(hits)

    def note_converter(self, comparator: Comparator) -> None:
        """Count the comparator's converter as used, if it has one, and tell the reader of it."""
        if rule := comparator.through:
            self.used.add(rule)
            self.notes.append(visible(f"compared through `{rule.subject}`: {rule.why}"))

    def _key(self, comparator: Comparator, content: Content) -> object:
        return repr(comparator), self.inner_ignores, sha256_of(content)

    def _known(self, comparator: Comparator, content: Content) -> Content | None:
        return self._spelt.get(self._key(comparator, content)) if self._spelt else None

    def _checked(self, comparator: Comparator, content: Content) -> Compared:
        """What there is to say of content that both sides have: a note, and which ignores match.

        Large content is not read just for a note.
        """
        if (len(content) > MEMORY_LIMIT and not self.inner_ignores) or self._known(comparator, content):
            return Compared(b"", b"")
        method = _BUILT_IN.get(comparator.name)
        if not (method and method.check):
            return self._run(comparator, content, content)
        check = getattr(import_module(_function(comparator.name).__module__), method.check)
        compared: Compared = check(content, self._options_of(comparator), self.inner_ignores)
        self.used |= compared.used
        return compared

    def _options_of(self, comparator: Comparator) -> Options:
        return {"tolerance": self.compare.tolerance} | comparator.options

    def _run(self, comparator: Comparator, ref: Content, port: Content) -> Compared:
        compared = _function(comparator.name)(ref, port, self._options_of(comparator), self.inner_ignores)
        self.used |= compared.used
        return compared
