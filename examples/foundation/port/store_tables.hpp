// The schema, and the rules for what it holds.
#pragma once
#include "store.hpp"

namespace store {

static const Text CREATED = "created DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ'))";
// A vault's user_version counts the migrations that it has had.
static const std::vector<std::vector<Text>> MIGRATIONS = {
    {"CREATE TABLE history(id INTEGER PRIMARY KEY, role, text, " + CREATED + ")"},
    {
        "ALTER TABLE history ADD COLUMN session DEFAULT ''",
        "CREATE VIRTUAL TABLE history_fts USING fts5(text, content=history, content_rowid=id)",
        "INSERT INTO history_fts(history_fts) VALUES ('rebuild')",
        "CREATE TRIGGER history_added AFTER INSERT ON history BEGIN"
        " INSERT INTO history_fts(rowid, text) VALUES (new.id, new.text); END",
        "CREATE TRIGGER history_removed AFTER DELETE ON history BEGIN"
        " INSERT INTO history_fts(history_fts, rowid, text) VALUES ('delete', old.id, old.text); END",
        "CREATE TABLE tags(item, tag, PRIMARY KEY (item, tag))",
        "CREATE TABLE links(source, target, relation, PRIMARY KEY (source, target))",
        "CREATE TABLE records(id PRIMARY KEY, title, " + CREATED + ")",
        "CREATE TABLE chunks(record, position, text, PRIMARY KEY (record, position))",
        "CREATE TABLE events(kind, detail, " + CREATED + ")",
        "CREATE TABLE audit(action, entry, " + CREATED + ")",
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
        "CREATE TABLE debug(event, metadata, " + CREATED + ")",
    },
};
static const std::map<Text, std::pair<Text, Text>> KEY_PATTERNS = {
    {"schedules", {"name", NAME}},
    {"files", {"name", "[A-Za-z0-9][A-Za-z0-9_.-]{0,127}"}},
    {"bots", {"name", NAME}},
    {"mcp_servers", {"name", NAME}},
    {"secrets", {"name", NAME}},
    {"folders", {"folder", "/[^\r\n]*"}},
};
// A log makes room, and cuts what is too long. What the user would miss is refused instead.
using Caps = std::map<Text, size_t>;
static const Caps ROWS_KEPT = {{"events", 10'000}, {"inputs", 1'000}, {"debug", 20'000}, {"shells", 1'000}};
static const Caps ROWS_ALLOWED = {{"mcp_servers", 32}, {"folders", 512}};
static const Caps CHARACTERS_KEPT = {{"audit.entry", 20'000}, {"inputs.line", 4'000}};
static const Caps CHARACTERS_ALLOWED = {{"files.content", 50'000}};
static const size_t CHUNK_CHARACTERS = 1'000, SHOWN_CHARACTERS = 6'000, METADATA_BYTES = 16'384;
static const std::pair<const char *, const char *> PLURALS[] = {
    {"(cache|cookie|movie)s$", "$1"},
    {"(alias|status|ss|x|ch|sh)es$", "$1"},
    {"([a-z]{2})ies$", "$1y"},
    {"(alias|ss|us|is)$", "$1"},
    {"([a-z]{2})s$", "$1"},
};

}  // namespace store
