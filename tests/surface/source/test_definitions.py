import sys

import pytest

from likewise.core.errors import LikewiseError
from likewise.surface.source import languages
from likewise.surface.source.definitions import module_name, outline_of
from likewise.surface.source.languages import Definition

SAMPLES = {
    "a.py": (
        "try:\n  async def f():\n    def local(): '\\d'\nexcept E:\n  def f(): pass\n"
        "class A:\n  class B:\n    @property\n    def p(s): pass\n    @p.setter\n    def p(s, v): pass\n",
        "function:f class:A class:A.B method:A.B.p",
    ),
    "a.c": (
        "int proto(void); struct fwd; typedef struct { int x; } T; enum e { A };\n"
        "static char **f(void) { struct local { int y; }; }\nint (*g(int a))(void) { }\n#if 0\nint no() {}\n#endif\n",
        "class:T class:e function:f function:g",
    ),
    "split.c": (
        "int f(int a) {\n#ifdef X\n if (a) {\n#else\n if (!a) {\n#endif\n a++; }\n}\nint g(void) { }\n",
        "function:f function:g",
    ),
    "a.h": ("BEGIN_DECLS\nstatic inline int f(int new, int class) { return new; }\nEND_DECLS\n", "function:f"),
    "libc.h": (
        "extern int p (int a) __THROW __nonnull ((1));\nINLINE_API int\n__NTH (f (const char *s))\n{ return 1; }\n",
        "function:f",
    ),
    "b.h": ("class API_EXPORT A {\npublic:\n int f() { return 1; }\n};\n", "class:A method:A.f"),
    "a.cpp": (
        "namespace n { template<class T> struct A { A() {} void p(); A(A&) = delete; }; void f(); }\n"
        "template<class T> T& n::A<T>::b() {} void n::f() {} B::~B() {} bool B::operator ==(B b) {}\n",
        "class:n.A method:n.A.A method:n.A.b function:n.f method:B.~B method:B.operator==",
    ),
    "a.rs": (
        "struct S<T>(T); trait T { fn p(); fn d() {} } impl<T> X for &a::S<T> { fn m() { fn l() {} } }\n"
        "mod m { fn f() {} } #[cfg(test)] mod t { fn h() {} } #[test] #[ignore] fn t() {} #[cfg(not(test))] fn k() {}",
        "class:S class:T method:T.d method:S.m function:m.f function:k",
    ),
    "a.go": (
        "package p\ntype L[T any] struct{}\nfunc (l *L[T]) Push() {}\nfunc Map[T any]() { type x int }\n",
        "class:L method:L.Push function:Map",
    ),
    "a.js": (
        "(function (r, f) { f() })(this, function () { function u() { function l() {} } });\n"
        "const a = () => 1; class C { f = () => 1; get g() {} } exports.x = function () {};\n"
        "C.prototype.p = function () {}; module.exports = { y() {} }; each(() => { function no() {} })",
        "function:u function:a class:C method:C.f method:C.g function:x method:C.p function:y",
    ),
    "a.ts": (
        "namespace N { export abstract class A<T> { abstract p(): void; m(): void; m(a?: T) {} } }\n"
        "interface I { x(): void } function f(a: 1): void; function f(a) {} export default function () {}",
        "class:N.A method:N.A.m class:I function:f function:default",
    ),
    "a.tsx": ("export const V = () => <p>x</p>;", "function:V"),
    "A.java": (
        "class A<T> { A() {} A(int a) {} record R(int x) { R {} } interface I { void p(); default void d() {} } }",
        "class:A method:A.A class:A.R method:A.R.R class:A.I method:A.I.d",
    ),
    "tool": ("#!/usr/bin/env bash\nf() { :; }\nif x; then function g { :; }; fi\n", "function:f function:g"),
}


def outline(folder, name, source):
    (folder / name).write_bytes(source if isinstance(source, bytes) else source.encode())
    return outline_of(folder / name, name)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("name", SAMPLES)
def test_definitions(tmp_path, name, encoding):
    source, expected = SAMPLES[name]
    found = outline(tmp_path, name, source.replace("\n", "\r\n").encode(encoding))
    assert [f"{kind}:{name}" for kind, name, _ in found.definitions] == expected.split()
    assert found.doubts == []


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.c", "int f() { if (x) {\nint g() {}\n"),
        ("a.rs", "fn f() { {\nfn g() {}"),
        ("a.js", "class { ) function"),
        ("a.cc", "DEFINE(a, b) { }"),
    ],
)
def test_an_error_that_may_hide_a_definition_is_a_doubt(tmp_path, name, source):
    assert outline(tmp_path, name, source).doubts


def test_python_encodings_and_errors(tmp_path):
    assert outline(tmp_path, "a.py", b"# coding: latin-1\ndef \xe9(): pass").definitions == [
        Definition("function", "é", 2)
    ]
    with pytest.raises(LikewiseError, match=r"a\.py:2: not valid Python"):
        outline(tmp_path, "a.py", "\ndef (")


def test_unknown_language(tmp_path):
    (tmp_path / "a.txt").write_text("def f(): pass")
    assert outline_of(tmp_path / "a.txt", "a.txt") is None


def test_deep_nesting(tmp_path):
    source = "namespace {" * 3000 + "void f() {}" + "}" * 3000
    assert outline(tmp_path, "a.cc", source).definitions == [Definition("function", "f", 1)]


def test_a_missing_grammar_names_the_extra(tmp_path, monkeypatch):
    languages._parser.cache_clear()
    monkeypatch.setitem(sys.modules, "tree_sitter_go", None)
    with pytest.raises(LikewiseError, match="`languages` extra"):
        outline(tmp_path, "a.go", "package p")


def test_module_names(tmp_path):
    (tmp_path / "src/pkg").mkdir(parents=True)
    (tmp_path / "src/pkg/__init__.py").touch()
    files = ["src/pkg/__init__.py", "src/pkg/m.py", "src/t.py", "src/pkg/m.rs"]
    assert [module_name(tmp_path / file, tmp_path) for file in files] == ["pkg", "pkg.m", "src.t", "src.pkg.m"]
