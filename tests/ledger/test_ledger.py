import json
import shutil

import pytest
from support import CHECKOUT, need, sh

REF = "def add(): pass\ndef drop(): pass\nclass Store:\n    def save_all(self): pass\n"
PORT = "// drop\nfn add() {}\nimpl Vault { fn saveAll() {} }\n"
CONFIG = '[ref]\ncommand = "ref/tool"\nsources = ["ref/*.py"]\n[port]\ncommand = "port/tool"\nsources = ["port/*.rs"]\n'
ADD = {"symbols": ["function:add"]}
WRONG = {"argv": ["wrong"], **ADD}
REST = '[[ledger.waive]]\nsymbol = "[cm]*"\nwhy = "later"\n[[ledger.waive]]\nsymbol = "function:drop"\nwhy = "gone"\n'


def suite(project, cases, ledger=""):
    project.pair("echo 'tool: ok'", 'echo "tool: ${1-ok}"', cases)
    return project.write({"ref/app.py": REF, "port/app.rs": PORT, "likewise.toml": f"{CONFIG}[ledger]\n{ledger}"})


def statuses(project):
    return {line["symbol"].replace("app.", ""): line["status"] for line in project.json("ledger")["symbols"]}


def test_names_without_evidence(project):
    assert statuses(suite(project, [ADD], 'rename = {"class:Store" = "Vault"}')) == {
        "class:Store": "name-only",
        "function:add": "name-only",
        "function:drop": "missing",
        "method:Store.save_all": "name-only",
    }


@pytest.mark.parametrize(
    ("cases", "options", "status"),
    [
        ([ADD], [], "verified"),
        ([{**ADD, "sampled": True, "checks": [{"kind": "exit"}]}], [], "verified"),
        ([ADD, WRONG], [], "failing"),
        ([ADD, {**WRONG, "expected_fail": "not yet"}], [], "failing"),
        ([{**ADD, "expected_fail": "not yet"}], [], "failing"),
        ([ADD, {**ADD, "shell": "true"}], [], "failing"),
        ([ADD, {}], ["-k", "c0"], "name-only"),
        ([{**ADD, "sampled": True, "checks": [{"kind": "exit"}]}, {}], ["--no-sampled"], "name-only"),
    ],
)
def test_what_verifies(project, cases, options, status):
    suite(project, cases).likewise("run", *options)
    assert statuses(project)["function:add"] == status


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda project: project.write({"ref/app.py": REF + "\n"}), "the reference has changed"),
        (lambda project: project.write({"port/app.rs": PORT + "\n"}), "the port has changed"),
        (lambda project: project.write({"port/tool": sh("echo tool: ok")}), "the port has changed"),
        (lambda project: project.cases([ADD, {"stdin": "x"}]), "changed since the run: c1"),
        (lambda project: project.cases([ADD]), "removed since the run: c1"),
        (lambda project: project.cases([ADD, {}, {}]), "added since the run: c2"),
    ],
)
def test_stale_evidence_verifies_nothing(project, change, reason):
    assert suite(project, [ADD, {}], REST).likewise("check").returncode == 0
    change(project)
    done = project.likewise("ledger", "--check")
    assert (done.returncode, reason in done.stdout) == (1, True)
    assert project.json("ledger")["stale"] is True
    assert statuses(project)["function:add"] == "name-only"


def test_a_deliberate_difference_waives_only_while_it_is_accepted(project):
    suite(project, [WRONG]).likewise("run")
    project.likewise("accept", "c0", "--as", "intended", "--why", "better | wording")
    project.likewise("run")
    assert statuses(project)["function:add"] == "waived"
    project.likewise("ledger", "--publish")
    assert r"better \| wording" in (project.root / "PARITY.md").read_text()
    (project.root / "likewise.known.yaml").unlink()
    assert statuses(project)["function:add"] == "failing"


def test_a_waiver_hides_no_failure_and_must_match(project):
    suite(project, [WRONG], 'waive = [{symbol = "*", why = "all of it"}]').likewise("run")
    assert statuses(project)["function:add"] == "failing"
    done = suite(project, [ADD], REST + '[[ledger.waive]]\nsymbol = "function:x*"\nwhy = "typo"').likewise("check")
    assert (done.returncode, "function:x*" in done.stdout) == (1, True)


@pytest.mark.parametrize(
    ("case", "ledger", "message"),
    [
        ({"symbols": ["function:ad"]}, "", "did you mean function:add?"),
        ({"symbols": ["function:save_all"]}, "", "did you mean method:"),
        ({"tests": ["A.test_b"]}, "", "unknown test"),
        ({}, 'rename = {"class:Stor" = "V"}', "did you mean class:Store?"),
        ({}, 'extract = [{kind = "k", files = ["ref/app.py"], pattern = "(zzz)"}]', "finds no k"),
        ({}, 'extract = [{kind = "k", argv = [], pattern = "a"}]', "one group"),
        ({}, 'kinds = ["flag"]', "help = true"),
        ({}, "help = true", "shows no flag"),
    ],
)
def test_refusals(project, case, ledger, message):
    assert message in suite(project, [case], ledger).refusal("ledger")


def test_a_short_name_must_be_unique(project):
    assert "function:app.add or function:b.add" in suite(project, [ADD]).write({"ref/b.py": REF}).refusal("ledger")


def test_extracted_kinds_and_symbols_from_stdout(project):
    listed = {"symbols_from_stdout": [{"prefix": "tool:", "pattern": r"^tool: (\w+)$", "facet": "listed"}]}
    ledger = 'kinds = ["tool"]\nextract = [{kind = "tool", argv = [], pattern = \'tool: (\\w+)\'}]'
    assert suite(project, [listed | ADD], ledger).likewise("check").returncode == 0
    assert project.json("ledger")["symbols"] == [
        {"symbol": "tool:ok", "status": "verified", "facets": ["listed"], "cases": ["c0"]}
    ]
    assert project.cases([{**listed, "argv": ["other"], "compare": {"stdout": False}}]).outcomes() == ["error"]


def test_flags_from_help_need_no_sources(project):
    need("sort", "busybox")
    project.write({"likewise.toml": '[ref]\ncommand = "sort"\n[port]\ncommand = "busybox sort"\n[ledger]\nhelp = true'})
    project.cases([{"argv": ["-r"], "stdin": "a\nb\n", "symbols": ["flag:-r", "flag:-s#parse"]}]).likewise("run")
    lines = {line.pop("symbol"): line for line in project.json("ledger")["symbols"]}
    found = [
        (lines[f"flag:{flag}"]["status"], "parse_only" in lines[f"flag:{flag}"])
        for flag in ("-r", "-s", "-u", "--debug")
    ]
    assert found == [("verified", False), ("verified", True), ("name-only", False), ("missing", False)]


def test_check_holds_the_committed_ledger_up_to_date(project):
    assert suite(project, [ADD], REST).likewise("check", "--publish").returncode == 0
    assert project.likewise("check").returncode == 0
    done = project.cases([{"symbols": ["function:add", "function:drop"]}]).likewise("check")
    assert (done.returncode, "function:app.drop: waived -> verified" in done.stdout) == (1, True)


def test_the_ratchet(project):
    sampled = {"sampled": True, "checks": [{"kind": "exit"}]}
    suite(project, [ADD, sampled])
    assert project.likewise("check", "--ratchet").returncode == 2
    assert project.likewise("check", "--publish").returncode == 1
    committed = (project.root / "likewise.ledger.json").read_text()
    assert project.likewise("check", "--ratchet").returncode == 0
    assert project.likewise("check", "--ratchet", "--no-sampled").returncode == 1
    for cases in ([{}, sampled], [ADD], [{**WRONG, "expected_fail": "broke"}, sampled]):
        assert project.cases(cases).likewise("check", "--ratchet", "--publish").returncode == 1
        assert (project.root / "likewise.ledger.json").read_text() == committed


def test_every_stage_runs_after_a_failure(project):
    project = suite(project, [{**WRONG, "tests": ["Nope"]}], 'tests = ["t/*.py"]')
    stages = project.write({"t/test_a.py": "def test_a(): pass"}).json("check")["stages"]
    assert [(stage["name"], stage["exit_status"]) for stage in stages] == [("run", 1), ("test map", 2), ("ledger", 1)]


def test_a_page_that_someone_wrote_is_not_overwritten(project):
    assert "PARITY.md" in suite(project, [ADD]).write({"PARITY.md": "mine"}).refusal("ledger", "--publish")
    assert (project.root / "PARITY.md").read_text() == "mine"


def test_the_example_shows_all_five_statuses_and_is_up_to_date(project):
    need("cc")
    shutil.copytree(CHECKOUT / "examples/ledger", project.root, dirs_exist_ok=True)
    assert project.likewise("check", "--ratchet").returncode == 0
    symbols = project.json("ledger")["symbols"]
    assert symbols == json.loads((project.root / "likewise.ledger.json").read_text())["symbols"]
    assert len({line["status"] for line in symbols}) == 5
    assert "uncovered" in (project.root / ".likewise/test-map.md").read_text()


def test_a_later_failure_or_a_failed_build_ends_the_evidence(project):
    suite(project, [ADD, {}], REST).write({"port/tool": sh(f"cat {project.root}/said"), "said": "tool: ok\n"})
    assert project.likewise("check").returncode == 0
    project.write({"said": "other"}).likewise("run", "-k", "c0")
    assert "failed since the run: c0" in project.likewise("ledger").stdout
    project.write({"said": "tool: ok\n", "likewise.toml": f'{CONFIG}build = "test -z $BROKEN"\n[ledger]\n{REST}'})
    assert project.likewise("check").returncode == 0
    assert project.likewise("check", "--publish", env=project.env | {"BROKEN": "1"}).returncode == 2
    assert not (project.root / "PARITY.md").exists()


def test_a_reference_that_always_fails_is_pointed_out(project):
    skipped = {"sampled": True, "checks": [{"kind": "exit"}]}
    suite(project, [ADD, skipped], REST).write({"ref/tool": sh("exit 1"), "port/tool": sh("false")})
    assert project.likewise("check", "--publish", "--no-sampled").returncode == 1
    assert "failed at every step of every case" in (project.root / "PARITY.md").read_text()


def test_evidence_of_one_program_fails_even_the_ratchet(project):
    assert suite(project, [ADD], REST).likewise("check", "--publish").returncode == 0
    committed = (project.root / "likewise.ledger.json").read_text()
    project.write({"likewise.toml": CONFIG.replace("port/tool", "./ref/tool") + f"[ledger]\n{REST}"})
    for arguments in (["check", "--allow-same", "--ratchet", "--publish"], ["ledger", "--check"]):
        done = project.likewise(*arguments)
        assert (done.returncode, "the same program" in done.stdout) == (1, True)
    assert (project.root / "likewise.ledger.json").read_text() == committed


@pytest.mark.parametrize(
    ("claims", "waived", "doubt"),
    [
        (["flag:-a#parse", "flag:-b#parse", "flag:--help#parse"], "", "nothing but #parse"),
        (["flag:-a#parse", "flag:--help"], "flag:-b", "nothing but #parse"),
        ([], "*", "every symbol is waived"),
        (["flag:-a#parse", "flag:-b", "flag:--help"], "", ""),
    ],
)
def test_a_port_that_does_no_work_proves_nothing(project, claims, waived, doubt):
    help = r"printf '  -a  all\n  -b  both\n  --help  this\n'"
    project.pair(help, f"{help} # port", [{"symbols": claims}])
    waiver = f'waive = [{{symbol = "{waived}", why = "later"}}]' if waived else ""
    project.write({"likewise.toml": f"{(project.root / 'likewise.toml').read_text()}\n[ledger]\nhelp = true\n{waiver}"})
    done = project.likewise("check", "--publish")
    assert done.returncode == (1 if doubt else 0)
    assert doubt in done.stdout
    assert doubt in (project.root / "PARITY.md").read_text().replace("\\", "")
    assert project.likewise("check", "--ratchet").returncode == 0


def test_a_source_that_was_not_read_fails_until_it_is_waived(project):
    unread = {"ref/lib.rb": "def f; end", "ref/lost.go": "}{ @"}
    no_code = {"ref/README.md": "# a", "ref/.gitignore": "a", "ref/logo.png": "\x89PNG\r\n\0\0", "ref/empty": ""}
    config = CONFIG.replace("ref/*.py", "ref") + f"[ledger]\n{REST}"
    suite(project, [ADD]).write({**unread, **no_code, "likewise.toml": config})
    assert project.likewise("check").returncode == 1
    assert [doubt.partition(":")[0] for doubt in project.json("ledger")["doubts"]] == list(unread)
    project.write({"likewise.toml": config + '[[ledger.waive]]\nsymbol = "source:ref/l*"\nwhy = "unused"'})
    done = project.likewise("ledger", "--check")
    assert (done.returncode, done.stdout.count("waived: unused")) == (0, 2)


def test_namesakes_in_two_files_are_two_symbols(project):
    files = {f"ref/{folder}/pkg/{name}": "" for folder in "ab" for name in ("__init__.py", "util.py")}
    files |= {"ref/a/pkg/util.py": "def f(): 1\ndef only(): 1", "ref/b/pkg/util.py": "def f(): 2"}
    files |= {"ref/a/pkg/util.pyi": "def only(): ...", "ref/app.sh": "add() { :; }"}
    config = CONFIG.replace("ref/*.py", "ref") + '[ledger]\nkinds = ["function"]\n'
    suite(project, [{"symbols": ["function:pkg.util.f"]}]).write({**files, "likewise.toml": config})
    assert "write function:ref.a.pkg.util.f or function:ref.b.pkg.util.f" in project.refusal("ledger")
    project.cases([{"symbols": ["function:a.pkg.util.f"]}]).likewise("run")
    project.write({"likewise.toml": config + 'waive = [{symbol = "function:pkg.util.*", why = "later"}]'})
    assert {line["symbol"].partition(":")[2]: line["status"] for line in project.json("ledger")["symbols"]} == {
        "app.drop": "missing",
        "pkg.util.only": "waived",
        "ref.a.pkg.util.f": "verified",
        "ref.b.pkg.util.f": "waived",
        "ref/app.py.add": "name-only",
        "ref/app.sh.add": "name-only",
    }
