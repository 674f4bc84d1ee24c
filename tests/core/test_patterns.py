import pytest

from likewise.core.patterns import compile_pattern


@pytest.mark.parametrize(
    "pattern",
    [
        "a{4000000000}",
        "a{" + "9" * 5000 + "}",
        "((a{1000}){1000}){1000}",
        "((a{1000,}){1000,2000}?){1000}+",
        "(" * 40 + "a" + ")+" * 40,
        "(?x) ( ( a {1 000} ) {1000} ) {1000}",
        r"(([)]\){1000}){1000}){1000}",
        "a{400000}" * 100,
        r"(?fi)[\w-]{90000}",
        "[" * 600_000,
    ],
    ids=range(10),
)
def test_a_pattern_that_would_fill_the_memory_is_refused(pattern):
    with pytest.raises(ValueError, match="more than 500,000 characters"):
        compile_pattern(pattern)


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        ("a{1,4000000000}", "aa"),
        (r"a\{4000000000}", "a{4000000000}"),
        ("[{4000000000}]+", "{4}"),
        ("([0-9a-f]{64}\n){100}", ("0" * 64 + "\n") * 100),
        ("a{1000}b{1000}c{1000}", "a" * 1000 + "b" * 1000 + "c" * 1000),
        ("(" * 40 + "a" + ")?" * 40, "a"),
    ],
    ids=range(6),
)
def test_large_numbers_that_cost_nothing_are_fine(pattern, text):
    assert compile_pattern(pattern).fullmatch(text)
