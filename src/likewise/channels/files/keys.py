"""The keys of `compare` that say which files are compared, and how."""

from typing import Any

from likewise.core.case import FileGlob, Format
from likewise.suite.schema.comparators import Comparators, comparator_as_data, comparator_of, with_options
from likewise.suite.schema.shapes import FLAG, Field, Fields, choice, either, list_of, table
from likewise.suite.schema.values import SANDBOX_PATH

_FILE_GLOB = table(
    {
        "root": (choice(["cwd", "home"]), "The folder that the glob starts in; cwd if left out."),
        "glob": (SANDBOX_PATH, "The files to compare."),
    },
    required=["glob"],
)


def compare_keys(comparators: Comparators) -> Fields:
    return {
        "files": Field(
            either("true, false or a list of {root, glob}", flag=FLAG, list=list_of(_FILE_GLOB, 1)),
            "true (all of cwd and home), false, or the files to compare.",
            read=_globs,
        ),
        "formats": Field(
            list_of(with_options(comparators, {"glob": (SANDBOX_PATH, "The files to compare this way.")})),
            "Comparators for the content of files.",
            read=lambda given: tuple(Format(one["glob"], comparator_of(one)) for one in given),
            write=lambda formats: [{"glob": one.glob, **comparator_as_data(one.comparator)} for one in formats],
        ),
    }


def _globs(given: bool | list[dict[str, Any]]) -> bool | tuple[FileGlob, ...]:
    return given if isinstance(given, bool) else tuple(FileGlob(one.get("root", "cwd"), one["glob"]) for one in given)
