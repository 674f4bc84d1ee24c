"""Every command, under its heading in `likewise --help`, with the example that ends its own help."""

GROUPS = {
    "Start": {
        "try": "try --ref sort --port 'busybox sort' --stdin names.txt -- -r",
        "init": "init --ref sort --port 'busybox sort'",
        "harvest": "harvest -- make check",
    },
    "Run cases and decide": {
        "run": "run -k numeric --html report.html",
        "review": "review",
        "show": "show sort.numeric",
        "accept": "accept sort.numeric --as intended --why 'the port rounds'",
        "record": "record && likewise run --replay",
        "merge": "merge shard-1.json shard-2.json",
    },
    "Find more differences": {
        "explore": "explore --ref uniq --port 'busybox uniq' --seconds 10",
        "shrink": "shrink sort.numeric --save cases/small.yaml",
        "generate": "generate --check",
    },
    "Measure what is proven": {
        "check": "check --strict --against main",
        "coverage": "coverage --html coverage.html",
        "ledger": "ledger --publish",
        "audit": "audit -k numeric",
    },
    "Other kinds of parity": {
        "rules": "rules old.rules new.rules --corpus events.jsonl",
        "layers": "layers --only recount",
    },
    "For editors": {"schema": "schema cases > cases.schema.json"},
}
EXAMPLES = {name: example for group in GROUPS.values() for name, example in group.items()}
