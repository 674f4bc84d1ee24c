import json

import pytest

TRY = ["try", "--ref", "echo a", "--port", "echo  a", "--allow-same"]


@pytest.fixture
def actions(project):
    project.env |= {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(project.root / "summary/step.md")}
    return project


def test_a_summary_that_cannot_be_written_changes_no_result(actions):
    done = actions.likewise(*TRY)
    assert (done.returncode, "summary/step.md was not written: No such file" in done.stderr) == (0, True)
    earlier = "x" * (1024 * 1024 - 10)
    done = actions.write({"summary/step.md": earlier}).likewise(*TRY)
    assert (done.returncode, "1 MiB" in done.stderr) == (0, True)
    assert (actions.root / "summary/step.md").read_text() == earlier


@pytest.mark.parametrize("args", [["--version"], ["run", "--help"], ["schema"]])
def test_what_quotes_no_program_has_no_workflow_command(actions, args):
    done = actions.likewise(*args)
    assert (done.returncode, done.stderr, "::stop-commands::" in done.stdout) == (0, "", False)


def test_workflow_commands_stay_out_of_data(actions):
    done = actions.likewise(*TRY, "--json=-")
    assert (json.loads(done.stdout)["counts"], done.stderr[:17]) == ({"same": 1}, "::stop-commands::")
    assert "::" not in actions.likewise(*TRY, "--junit", "/dev/stdout").stdout
    with open(actions.root / "log", "w") as log:
        actions.likewise(*TRY, stdout=log)
    warning = "warning: the reference and the port are the same program (echo a), so this run proves nothing"
    assert (actions.root / "log").read_text() == f"{warning}\n\n1 case: 1 same\n"


def test_a_report_is_shielded_on_its_own_stream_whatever_the_arguments(actions):
    assert actions.likewise(*TRY, "--stdin", "-", "--", "--help", "--json", "-").stdout[:17] == "::stop-commands::"
