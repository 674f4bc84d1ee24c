import json
import shutil
import sys
import textwrap

import pytest
from support import sh

PYTHON_SIDES = "".join(f'[{side}]\npython = {{ module = "m", path = ["{side}"] }}\n' for side in ("ref", "port"))
REPLY = 'reply() { printf "%s\\n" "$1" >> "$LIKEWISE_REPLY"; }\n'
GOOD = """reply '{"value": 1}'"""


def modules(project, ref, port, cases):
    files = {"ref/m.py": textwrap.dedent(ref), "port/m.py": textwrap.dedent(port), "likewise.toml": PYTHON_SIDES}
    return project.write(files).cases(cases)


def probes(project, ref, port, cases, config=""):
    """Each side is a mapping from a function's name to the shell lines that answer it."""
    for side, answers in {"ref": ref, "port": port}.items():
        arms = "".join(f"""*'"{name}"'*) {lines};;\n""" for name, lines in answers.items())
        project.write({f"{side}/probe": sh(f"{REPLY}while read -r line; do case $line in\n{arms}esac; done")})
    config = f'[ref]\nprobe = "ref/probe"\n[port]\nprobe = "port/probe"\n{config}'
    return project.write({"likewise.toml": config}).cases(cases)


def test_calls_are_compared_on_every_channel(project):
    source = """
        import sys
        log = open("log", "w")
        class Bag:
            n = 0
            def add(self, k): self.n += k * {0}; return self.n
        def size(bag): return bag.n
        def say(): print({0}, end="")
        def write(): log.write("{0}")
        def fail(): raise ValueError({0})
        def fill(into): into.append({0})
        def read(): return sys.stdin.read()
    """
    kept = [{"call": "Bag", "keep": "bag"}, {"call": "bag.add", "args": [2], "keep": "ignored"}]
    cases = [
        {"steps": kept},
        {"steps": [*kept, {"call": "size", "args": [{"$ref": "bag"}]}]},
        {"steps": [{"call": "read"}, {"call": "say"}, {"call": "read"}]},
        {"call": "write"},
        {"call": "fail", "keep": "it"},
        {"call": "fail", "compare": {"errors": "type"}},
        {"call": "fill", "kwargs": {"into": []}},
        {"call": "sya"},
    ]
    modules(project, source.format(1), source.format(2), cases)
    results = project.verdicts()
    found = [[(each["channel"], each["step"]) for each in case["differences"]] for case in results]
    result = [("result", 0)]
    assert found == [[], [("result", 2)], [("stdout", 1)], [("files", None)], result, [], result, []]
    assert [case["status"] for case in results if not case["differences"]] == ["same", "same", "error"]
    assert "did you mean say?" in json.dumps(results[-1])
    assert not list(project.root.rglob("__pycache__"))
    assert '{"error": {"message": "1", "type": "ValueError"}}' in project.likewise("show", "c5").stdout


def test_a_probe_that_breaks_the_protocol_never_agrees(project):
    broken = {
        "dies": ("echo last words >&2; exit 3", "exited with 3 before it replied: last words"),
        "hangs": ("sleep 30", "timed out after 0.5 s"),
        "twice": (f"{GOOD}; {GOOD}", "more than one reply"),
        "garbage": ("reply nonsense", "not one line of JSON in UTF-8: nonsense"),
        "shape": ("""reply '{"value": 1, "error": 2}'""", "one of value, error and fault"),
        "faults": ("""reply '{"fault": "no way"}'""", "no way"),
        "late": (f"{GOOD}; cat; exit 4", "exited with 4 after its last reply"),
        "stays": (f"{GOOD}; sleep 30", "did not exit"),
        "floods": ('cat /dev/zero > "$LIKEWISE_REPLY"', "max_output_mb"),
    }
    bad, good = {name: lines for name, (lines, _) in broken.items()}, dict.fromkeys(broken, GOOD)
    cases = [{"call": name, "timeout": 0.5 if name in ("hangs", "stays") else 20} for name in broken]
    for ref, status in ((bad, "error"), (good, "differs")):
        results = probes(project, ref, bad, cases, "[limits]\nmax_output_mb = 1").verdicts()
        for case, (_, words) in zip(results, broken.values(), strict=True):
            assert case["status"] == status
            assert words in json.dumps(case)


def test_spelling_and_kept_values_do_not_count(project):
    ref = {"path": """reply "{\\"value\\": \\"$PWD\\"}\"""", "make": GOOD}
    port = {
        "path": r"""reply "{\"value\":\"$(pwd | sed 's,/,\\/,g')\"}" """,
        "make": """reply '{ "value" : {"a": "\\""} }'""",
    }
    assert probes(project, ref, port, [{"call": "path"}, {"call": "make", "keep": "it"}]).outcomes() == ["same"] * 2


def test_a_large_request_and_reply(project):
    source = "def echo(text): print(text); return text + '{}'"
    modules(project, source.format("a"), source.format("b"), [{"call": "echo", "args": ["x" * 3_000_000]}])
    assert project.outcomes() == ["differs result"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"port/m.py": "import absent"}, "the port cannot import m: ModuleNotFoundError: No module named 'absent'"),
        ({"likewise.toml": PYTHON_SIDES.replace('["port"]', '["prot"]')}, "python path prot does not exist"),
        ({"likewise.toml": PYTHON_SIDES.replace('["port"]', '["port/../ref"]')}, "import the same file"),
    ],
)
def test_a_side_that_cannot_be_used_is_one_message(project, files, message):
    refusal = modules(project, "f = int", "f = int", [{"call": "f"}] * 2).write(files).refusal("run")
    assert refusal.count(message) == 1


def test_the_fingerprint_follows_the_package_and_not_the_checkout(project):
    config = PYTHON_SIDES.replace('["port"]', f'["port"], interpreter = "{sys.executable}"')
    project.write({"ref/m/__init__.py": "f = int", "ref/m/data.txt": "", "likewise.toml": config})
    project.write({"port/m.py": "from tree import f", "port/tree.py": "f = int"}).cases([{"call": "f"}])

    def fingerprints(**options):
        results = project.json("run", **options)
        return [results["sides"][side]["fingerprint"] for side in ("ref", "port")]

    before = fingerprints()
    assert fingerprints(cwd=shutil.copytree(project.root, project.root.with_name("copy"))) == before
    project.write({"ref/m/data.txt": "new", "port/tree.py": "f = float"})
    assert set(fingerprints()).isdisjoint(before)
