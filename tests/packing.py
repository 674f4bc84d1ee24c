"""Making binary files, and comparing two of them in process as a run would."""

import io
import tarfile
import warnings
import zipfile

from likewise.channels.opened.opener import Opener
from likewise.core.case import Case, Comparator, Compare, Format, Step
from likewise.core.errors import Place
from likewise.core.observation import Entry, Observation, StepOutput
from likewise.core.suite import Limits
from likewise.judge.comparators.packed.opening import Room
from likewise.judge.verdict import judge
from likewise.table import TABLES


def verdict_on(name, ref, port, limits=Limits(), ignore=(), **options):  # noqa: B008
    """The verdict on two contents of a file `f`."""
    formats = (Format("f", Comparator(name, options)),)
    case = Case("c", Place(""), (Step(),), compare=Compare(formats=formats, ignore=ignore))

    def seen(content):
        opener = Opener(formats, Room(limits, lambda chunks, _: b"".join(chunks)), None, has_secrets=False)
        files = opener.opened("cwd/f", Entry("file", 0o644, content), formats[0].comparator)
        return Observation((StepOutput(),), files, opened_by="the same rules")

    return judge(TABLES, case, [seen(ref)], [seen(port)])


def status_of(*arguments, **options):
    """The status, marked if it comes from comparing bytes."""
    verdict = verdict_on(*arguments, **options)
    return verdict.status + (" as bytes" if any("as bytes" in note for note in verdict.notes) else "")


def written(write, *arguments, **options):
    write(file := io.BytesIO(), *arguments, **options)
    return file.getvalue()


def tar_of(*members, compression=""):
    """Each member is a name, its content, and perhaps fields of its header."""
    with tarfile.open(fileobj=(file := io.BytesIO()), mode=f"w:{compression}") as tar:
        for name, content, *fields in members:
            info = tarfile.TarInfo(name)
            for field, value in {"size": len(content), **dict(*fields)}.items():
                setattr(info, field, value)
            tar.addfile(info, io.BytesIO(content))
    return file.getvalue()


def zip_of(*members, method=zipfile.ZIP_DEFLATED, comment=b""):
    with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.comment = comment
        for name, content, *fields in members:
            info = zipfile.ZipInfo(name)
            info.external_attr = dict(*fields).get("mode", 0o644) << 16
            archive.writestr(info, content, method)
    return file.getvalue()
