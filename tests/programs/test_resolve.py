import pytest
from support import sh

from likewise.core.errors import LikewiseError
from likewise.programs.query import setup_of
from likewise.programs.resolve import resolve_command


def resolved(suite, *words, **env):
    return resolve_command(words, suite.port._replace(env=env), suite, setup_of(suite))


def test_files_of_the_project_are_anchored_and_other_words_stay(suite_of):
    suite = suite_of(files={"a.txt": "", "plain": ""})
    command = resolved(suite, "port/tool", "a.txt", "plain", "b.txt", "{root}/x", "{cwd}/y")
    tool = f"{suite.root}/port/tool"
    assert command == (tool, (tool, f"{suite.root}/a.txt", "plain", "b.txt", f"{suite.root}/x", "{cwd}/y"))


def test_a_name_is_found_on_the_sides_own_path_and_stays_as_typed(suite_of):
    suite = suite_of(files={"bin/cat": sh("")})
    assert resolved(suite, "cat", PATH="{root}/bin:{path}") == (f"{suite.root}/bin/cat", ("cat",))
    assert resolved(suite, "cat").executable != f"{suite.root}/bin/cat"


def test_a_program_in_the_sandbox_is_left_for_later(suite_of):
    assert resolved(suite_of(), "{cwd}/made").executable == "{cwd}/made"


@pytest.mark.parametrize(
    ("words", "content", "cause"),
    [
        ("./gone", "", "./gone does not exist"),
        ("./port", "", "is not a file"),
        ("mine", sh(""), "is not on PATH (for the file in this folder, write ./mine)"),
        ("./mine", "echo", "is not executable"),
        ("./mine", "#!/bin/sh\r\n", "Windows line endings"),
        ("./mine", "#!/no/such\n", "needs the interpreter /no/such"),
        ("./mine", "#!/usr/bin/env no-such\n", "no-such, which is not on PATH"),
        ("sh -e gone.sh", "", "gone.sh does not exist"),
    ],
)
def test_what_cannot_start_is_refused_with_its_place_and_cause(suite_of, words, content, cause):
    suite = suite_of(files={"mine": content})
    with pytest.raises(LikewiseError, match=r"^likewise\.toml:\d: the port cannot start") as refusal:
        resolved(suite, *words.split())
    assert cause in str(refusal.value)


def test_a_script_may_come_from_a_case(suite_of):
    assert resolved(suite_of(cases=[{"files": {"given.sh": ""}}]), "sh", "given.sh").argv == ("sh", "given.sh")
