"""The spellings of older suites."""

# Wherever today's word is a key or one of a key's values, the older one loads as it.
TODAYS_WORD = {"vault": "databases", "llm": "sampled", "cpp": "port", "vault_sql": "sql"}

# Two keys of `compare` that together stand for `ignore: [{table, why}]`.
IGNORED_TABLES = "vault_ignore_tables"
IGNORED_TABLES_WHY = "vault_ignore_why"


def spellings(word: str) -> list[str]:
    return [word, *(older for older, today in TODAYS_WORD.items() if today == word)]
