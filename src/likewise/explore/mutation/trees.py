"""Awkward things to find where a step names a file or a folder: links, modes, empty files and odd names."""

from collections.abc import Iterator

from likewise.core.case import Fixture, Step

_TEXT = b"b\na\n"
_ODD_NAMES = ("a b", "-n", "é日😀", "two\nlines", ".hidden", "*", "a\\b'\"", "A.TXT", "x" * 200)
_MOST_OPERANDS = 2


def awkward_trees(step: Step) -> Iterator[Step]:
    """The step with one awkward thing more, for each of the first paths that its arguments name."""
    given = {fixture.path: fixture for fixture in step.fixtures}
    folders = {"cwd/.": "cwd"} | {path.rpartition("/")[0]: path.rpartition("/")[0] for path in given}
    folders |= {path: path for path, fixture in given.items() if fixture.kind == "dir"}
    paths = [f"cwd/{word.removeprefix('./').rstrip('/')}" for word in step.argv]
    for at in [at for at, path in enumerate(paths) if path in given or path in folders][:_MOST_OPERANDS]:
        if paths[at] in folders:
            yield from (with_fixtures(step, *more) for more in _entries_for(folders[paths[at]]))
        elif (file := given[paths[at]]).kind == "file":
            yield from _in_place_of(step, at, file)


def with_fixtures(step: Step, *more: Fixture) -> Step:
    fixtures = {fixture.path: fixture for fixture in (*step.fixtures, *more)}
    return step._replace(fixtures=tuple(fixtures[path] for path in sorted(fixtures)))


def _entries_for(folder: str) -> Iterator[list[Fixture]]:
    file, inner = Fixture(f"{folder}/file", content=_TEXT), Fixture(f"{folder}/inner", "dir", mode=0o755)
    yield [file, _link(f"{folder}/link", "file")]
    yield [_link(f"{folder}/link", "missing")]
    yield [inner, Fixture(f"{inner.path}/file", content=_TEXT), _link(f"{folder}/link", "inner")]
    yield [_link(f"{folder}/link", ".")]
    yield [inner]
    yield [file._replace(content=b"")]
    yield from ([file._replace(mode=mode)] for mode in (0o755, 0o400, 0))
    yield [inner._replace(mode=0o500)]
    yield from ([Fixture(f"{folder}/{name}", content=_TEXT)] for name in _ODD_NAMES)


def _in_place_of(step: Step, at: int, file: Fixture) -> Iterator[Step]:
    folder = file.path.rpartition("/")[0]
    yield with_fixtures(step, file._replace(path=f"{folder}/target"), _link(file.path, "target"))
    yield with_fixtures(step, _link(file.path, "missing"))
    yield with_fixtures(step, file._replace(content=b""))
    yield from (with_fixtures(step, file._replace(mode=mode)) for mode in (0o755, 0o400, 0))
    yield with_fixtures(step, Fixture(file.path, "dir", mode=0o755), file._replace(path=f"{file.path}/file"))
    for name in _ODD_NAMES:
        argv = (*step.argv[:at], f"./{name}" if name.startswith("-") else name, *step.argv[at + 1 :])
        yield with_fixtures(step._replace(argv=argv), file._replace(path=f"cwd/{name}"))


def _link(path: str, target: str) -> Fixture:
    return Fixture(path, "link", target.encode())
