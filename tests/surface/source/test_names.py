import pytest

from likewise.surface.source.names import Names, folded, names_in

SAMPLES = {
    "a.py": '"""ghost"""\ndef do_it():\n  "ghost"\n  return f"usage: {x} [--dry-run]"  # ghost',
    "a.c": '#define X do_it // ghost\n/* ghost */ char *s = "usage:\\n--dry-run";\n#if 0\nint ghost;\n#endif',
    "a.cpp": 'auto DoIt = R"x(use --dry-run)x"; // ghost',
    "a.rs": '/// ghost\nfn do_it() { println!(r#"[--dry-run]"#); }',
    "a.go": "package p\n// ghost\nfunc DoIt() { f(`--dry-run`) }",
    "a.ts": "const doIt = `--dry-run ${x /* ghost */}`",
    "A.java": '/** ghost */ class DoIt { String s = "--dry-run"; }',
    "a.sh": "do_it() { case $1 in -n|--dry-run=*) ;; esac; } # ghost",
    "a.rb": "=begin\nghost\n=end\ndef do_it; '# --dry-run'; end # ghost",
    "a.lua": "--[[\nghost ]] do_it('--dry-run') -- ghost",
    "a.kt": 'fun doIt() = "//--dry-run" /* ghost */',
}


def names(folder, name, source):
    (folder / name).write_text(source)
    return names_in(folder / name, name)


@pytest.mark.parametrize("name", SAMPLES)
def test_code_and_strings_count_and_comments_do_not(tmp_path, name):
    found = names(tmp_path, name, SAMPLES[name])
    assert folded("DO-IT") in found.identifiers
    assert "dryrun" in found.literals - found.identifiers
    assert "ghost" not in found.identifiers | found.literals


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.c", 'void f() { getopt_long(c, v, "+ab:", o, 0); puts("pt"); g(\'z\'); }'),
        ("a.py", "getopt.getopt(v, 'ab:'); print('pt', 'z')"),
        ("a.sh", "getopts ':ab:' pt; echo -z"),
    ],
)
def test_getopt_letters(tmp_path, name, source):
    assert {word for word in names(tmp_path, name, source).literals if len(word) == 1} == {"a", "b", "z"}


def test_a_binary_file_gives_nothing(tmp_path):
    assert names(tmp_path, "tool", "\x7fELF\0main") == Names(frozenset(), frozenset())
