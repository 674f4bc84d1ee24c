import os
import shutil
import sys

from support import CHECKOUT, lacking, outcome

from likewise.channels.databases.postgres.private import installed

MENDS = {
    'set_cookie("last_user", given.name)': 'set_cookie("last_user", given.name, httponly=True)',
    'where id = :id"': 'where id = :id and payer = :user"',
    "int(given.amount * 100)": "round(given.amount * 100)",
}


def test_the_planted_faults_are_caught_and_the_mended_rewrite_is_the_same(project):
    if not installed("initdb"):
        lacking("not installed: postgresql")
    shutil.copytree(CHECKOUT / "examples/service", project.root, dirs_exist_ok=True, ignore=lambda *_: [".likewise"])
    project.env["PATH"] = os.path.dirname(sys.executable) + os.pathsep + project.env["PATH"]
    cases = {case["id"]: case for case in project.verdicts()}
    assert {id: outcome(case) for id, case in cases.items()} == {
        "pay-and-read": "same",
        "remember-me": "differs response",
        "anothers-payment": "differs response",
        "odd-cents": "differs databases",
    }
    assert "last_user=ann; httponly" in cases["remember-me"]["differences"][0]["diff"]
    assert "status 403 in the reference, 200 in the port" in cases["anothers-payment"]["differences"][0]["diff"]
    assert "1998" in cases["odd-cents"]["differences"][0]["diff"]

    rewrite = (project.root / "new/app.py").read_text()
    for fault, mend in MENDS.items():
        rewrite = rewrite.replace(fault, mend)
    assert project.write({"new/app.py": rewrite}).outcomes("--failed") == ["same"] * 3
