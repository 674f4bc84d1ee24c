"""The vault: one SQLite database under ASSISTANT_HOME, and the files beside it."""

import functools
import json
import os
import re
import sqlite3
import sys
import time
from pathlib import Path

CREATED = "created DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ'))"
# A vault's user_version counts the migrations that it has had.
MIGRATIONS = [
    [f"CREATE TABLE history(id INTEGER PRIMARY KEY, role, text, {CREATED})"],
    [
        "ALTER TABLE history ADD COLUMN session DEFAULT ''",
        "CREATE VIRTUAL TABLE history_fts USING fts5(text, content=history, content_rowid=id)",
        "INSERT INTO history_fts(history_fts) VALUES ('rebuild')",
        "CREATE TRIGGER history_added AFTER INSERT ON history BEGIN"
        " INSERT INTO history_fts(rowid, text) VALUES (new.id, new.text); END",
        "CREATE TRIGGER history_removed AFTER DELETE ON history BEGIN"
        " INSERT INTO history_fts(history_fts, rowid, text) VALUES ('delete', old.id, old.text); END",
        "CREATE TABLE tags(item, tag, PRIMARY KEY (item, tag))",
        "CREATE TABLE links(source, target, relation, PRIMARY KEY (source, target))",
        f"CREATE TABLE records(id PRIMARY KEY, title, {CREATED})",
        "CREATE TABLE chunks(record, position, text, PRIMARY KEY (record, position))",
        f"CREATE TABLE events(kind, detail, {CREATED})",
        f"CREATE TABLE audit(action, entry, {CREATED})",
        "CREATE TABLE schedules(name PRIMARY KEY, cron, prompt)",
        "CREATE TABLE files(name PRIMARY KEY, content)",
        "CREATE TABLE bots(name PRIMARY KEY, prompt)",
        "CREATE TABLE mcp_servers(name PRIMARY KEY, command)",
        "CREATE TABLE folders(folder PRIMARY KEY, defaults)",
        "CREATE TABLE secrets(name PRIMARY KEY, value)",
        "CREATE TABLE meta(name PRIMARY KEY, value)",
        "CREATE TABLE settings(scope, name, value, PRIMARY KEY (scope, name))",
        "CREATE TABLE shells(context PRIMARY KEY, chain, seen)",
        "CREATE TABLE inputs(line)",
        f"CREATE TABLE debug(event, metadata, {CREATED})",
    ],
]
NAME = "[A-Za-z0-9][A-Za-z0-9_-]{0,63}"
KEY_PATTERNS = {
    "schedules": ("name", NAME),
    "files": ("name", "[A-Za-z0-9][A-Za-z0-9_.-]{0,127}"),
    "bots": ("name", NAME),
    "mcp_servers": ("name", NAME),
    "secrets": ("name", NAME),
    "folders": ("folder", "/[^\r\n]*"),
}
# A log makes room, and cuts what is too long. What the user would miss is refused instead.
ROWS_KEPT = {"events": 10_000, "inputs": 1_000, "debug": 20_000, "shells": 1_000}
ROWS_ALLOWED = {"mcp_servers": 32, "folders": 512}
CHARACTERS_KEPT = {"audit.entry": 20_000, "inputs.line": 4_000}
CHARACTERS_ALLOWED = {"files.content": 50_000}
CHUNK_CHARACTERS = 1_000
SHOWN_CHARACTERS = 6_000
METADATA_BYTES = 16_384
PLURALS = [
    ("(cache|cookie|movie)s$", r"\1"),
    ("(alias|status|ss|x|ch|sh)es$", r"\1"),
    ("([a-z]{2})ies$", r"\1y"),
    ("(alias|ss|us|is)$", r"\1"),
    ("([a-z]{2})s$", r"\1"),
]


class Refusal(Exception):
    """What the user asked for cannot be done."""


class Seal:
    """How secrets are kept. This one stores plain text: to encrypt, put your own in `store.seal`."""

    name = "plain"

    def open(self, passphrase):
        if passphrase:
            raise Refusal("a passphrase needs a seal, and none is installed")

    def wrap(self, text):
        return text

    def unwrap(self, stored):
        return stored


seal = Seal()
debug_format = ""


def home():
    return Path(os.environ.get("ASSISTANT_HOME") or Path.home() / ".assistant")


def now():
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def dumps(value):
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False, allow_nan=False)


def write_atomic(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    draft = Path(f"{path}.{os.getpid()}.tmp")
    draft.write_bytes(text.encode())
    draft.replace(path)


def read_json(path, fallback):
    try:
        value = json.loads(Path(path).read_bytes().decode("utf-8-sig"))
        dumps(value).encode()  # Python also reads NaN and half a surrogate pair, which are not JSON
        return value
    except FileNotFoundError:
        return fallback
    except ValueError:
        os.rename(path, f"{path}.corrupt-{int(time.time())}")
        return fallback


def check_name(name, pattern=NAME):
    if not re.fullmatch(pattern, name):
        raise Refusal(f"bad name: {dumps(name)}")


@functools.cache
def vault():
    home().mkdir(0o700, parents=True, exist_ok=True)  # secrets may be plain text
    try:
        database = sqlite3.connect(home() / "vault.db", isolation_level=None)
        with database:
            database.execute("BEGIN IMMEDIATE")  # two shells may start at once
            [version] = database.execute("PRAGMA user_version").fetchone()
            if version > len(MIGRATIONS):
                raise Refusal(f"the vault has version {version}, which is newer than this program")
            for statements in MIGRATIONS[version:]:
                version += 1
                for statement in [*statements, f"PRAGMA user_version = {version}"]:
                    database.execute(statement)
    except sqlite3.Error as error:
        raise Refusal(f"cannot open the vault: {error}") from error
    return database


def sql(query, params=()):
    params = [dumps(it) if isinstance(it, (list, dict)) else it for it in params]
    return [list(row) for row in vault().execute(query, params)]


def columns(table):
    names = [name for [name] in sql("SELECT name FROM pragma_table_info(?)", [table])]
    if not names:
        raise Refusal(f"no such table: {table}")
    return names


def rows(table):
    names = columns(table)
    return [dict(zip(names, row, strict=True)) for row in sql(f"SELECT * FROM {table} ORDER BY rowid")]


def put(table, row):
    """Adds a row, or replaces the one with its key, within the table's caps."""
    known, values = columns(table), []
    for column, value in sorted(row.items()):
        place = f"{table}.{column}"
        if column not in known:
            raise Refusal(f"no such column: {place}")
        if place in CHARACTERS_ALLOWED and len(value) > CHARACTERS_ALLOWED[place]:
            raise Refusal(f"{place} holds at most {CHARACTERS_ALLOWED[place]} characters")
        values.append(value[: CHARACTERS_KEPT[place]] if place in CHARACTERS_KEPT else value)
    if table in KEY_PATTERNS:
        key, pattern = KEY_PATTERNS[table]
        check_name(row.get(key, ""), pattern)
        if table in ROWS_ALLOWED:
            [[others]] = sql(f"SELECT count(*) FROM {table} WHERE {key} != ?", [row[key]])
            if others >= ROWS_ALLOWED[table]:
                raise Refusal(f"{table} holds at most {ROWS_ALLOWED[table]} rows")
    sql(f"REPLACE INTO {table}({','.join(sorted(row))}) VALUES ({','.join('?' * len(row))})", values)
    if table in ROWS_KEPT:
        too_old = f"SELECT rowid FROM {table} ORDER BY rowid DESC LIMIT 1 OFFSET ?"
        sql(f"DELETE FROM {table} WHERE rowid <= ({too_old})", [ROWS_KEPT[table]])


def add_history(session, role, text):
    put("history", {"session": session, "role": role, "text": text})


def search(words, limit):
    """The best matches that hold all the words. Each is quoted, so that none is FTS5 syntax."""
    query = '"' + words.replace('"', '""').replace(" ", '" "') + '"'
    found = "history_fts(?) JOIN history ON id = history_fts.rowid"
    return sql(f"SELECT session, role, history.text FROM {found} ORDER BY rank, id DESC LIMIT ?", [query, limit])


def add_input(line):
    put("inputs", {"line": line})


def normalize_tag(text):
    word = re.sub("[ \t\r\n_#-]+", "-", text.encode().lower().decode()).strip("-")
    if not word:
        raise Refusal("a tag cannot be empty")
    for plural, singular in PLURALS:
        if re.search(plural, word):
            return re.sub(plural, singular, word)
    return word


def tag(item, text):
    put("tags", {"item": item, "tag": normalize_tag(text)})


def tagged(text):
    return [item for [item] in sql("SELECT item FROM tags WHERE tag = ? ORDER BY item", [normalize_tag(text)])]


def linked(item, depth):
    """What lies within `depth` links of an item, in either direction, and how far away."""
    return sql(
        "WITH RECURSIVE near(item, far) AS (SELECT ?, 0 UNION SELECT iif(source = item, target, source), far + 1"
        " FROM near JOIN links ON item IN (source, target) WHERE far < ?)"
        " SELECT item, min(far) FROM near GROUP BY item HAVING min(far) > 0 ORDER BY 2, 1",
        [item, depth],
    )


def new_id():
    return f"id-{os.urandom(6).hex()}"


def add_record(title, text):
    record = new_id()
    put("records", {"id": record, "title": title})
    for position, start in enumerate(range(0, len(text), CHUNK_CHARACTERS)):
        put("chunks", {"record": record, "position": position, "text": text[start : start + CHUNK_CHARACTERS]})
    return record


def folder_defaults(folder):
    """The settings of a folder and of those above it. The nearest wins."""
    above = "SELECT defaults FROM folders WHERE instr(? || '/', rtrim(folder, '/') || '/') = 1 ORDER BY length(folder)"
    return {name: text for [found] in sql(above, [str(folder)]) for name, text in json.loads(found).items()}


def check_seal():
    for [name] in sql("SELECT value FROM meta WHERE name = 'seal' AND value != ?", [seal.name]):
        raise Refusal(f"the vault is sealed with {name}, which is not installed")


def unlock(passphrase):
    check_seal()
    seal.open(passphrase)


def set_secret(name, text):
    check_seal()
    put("secrets", {"name": name, "value": seal.wrap(text)})
    put("meta", {"name": "seal", "value": seal.name})


def get_secret(name):
    check_seal()
    for [stored] in sql("SELECT value FROM secrets WHERE name = ?", [name]):
        return seal.unwrap(stored)
    raise Refusal(f"no such secret: {name}")


def start_debug(format):
    global debug_format
    if format not in ("text", "json"):
        raise Refusal(f"no such debug format: {format}")
    debug_format = format
    sys.excepthook = log_uncaught


def log_uncaught(kind, error, traceback):
    debug("uncaught", {"message": str(error)})
    sys.__excepthook__(kind, error, traceback)


def debug(event, metadata):
    if not debug_format:
        return
    if (size := len(dumps(metadata).encode())) > METADATA_BYTES:
        metadata = {"dropped_bytes": size}
    put("debug", {"event": event, "metadata": dumps(metadata)})
    if debug_format == "json":
        print(dumps({"time": now(), "event": event, "metadata": metadata}), file=sys.stderr)
    else:
        print(now(), event, dumps(metadata), file=sys.stderr)


def spill(text):
    """What to show of an output. A long one is kept whole in a file."""
    if len(text) <= SHOWN_CHARACTERS:
        return text
    path = home() / "spill" / f"{new_id()}.txt"
    write_atomic(path, text)
    return f"{text[:SHOWN_CHARACTERS]}\n[all {len(text)} characters are in {path}]"
