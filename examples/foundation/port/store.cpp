#include "store.hpp"

#include <sqlite3.h>
#include <unistd.h>

#include "store_tables.hpp"

namespace store {

Seal seal;
static Text debug_format;

fs::path home() { return env("ASSISTANT_HOME").empty() ? env("HOME") + "/.assistant" : env("ASSISTANT_HOME"); }

Text now() {
    char text[32];
    time_t seconds = time(nullptr);
    return Text(text, strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", gmtime(&seconds)));
}

Text dumps(const Json &value) { return value.dump(); }

bool matches(const Text &pattern, const Text &text) { return std::regex_match(text, std::regex(pattern)); }

static bool starts_character(char byte) { return (byte & 0xC0) != 0x80; }

size_t characters(const Text &text) { return std::count_if(text.begin(), text.end(), starts_character); }

Text first_characters(const Text &text, size_t count) {
    for (size_t end = 0; end < text.size(); end++)
        if (starts_character(text[end]) && count-- == 0) return text.substr(0, end);
    return text;
}

static Text replaced(const Text &text, const char *pattern, const char *by) {
    return std::regex_replace(text, std::regex(pattern), by);
}

void write_atomic(const fs::path &path, const Text &text) {
    fs::create_directories(fs::absolute(path).parent_path());
    Text draft = path.string() + "." + std::to_string(getpid()) + ".tmp";
    if (!(std::ofstream(draft) << text << std::flush)) throw std::runtime_error("cannot write " + draft);
    fs::rename(draft, path);
}

Json read_json(const fs::path &path, const Json &fallback) {
    if (!fs::exists(path)) return fallback;
    std::ifstream file(path);
    if (!file) throw std::runtime_error("cannot read " + path.string());
    Json value = Json::parse(file, nullptr, false);
    if (!value.is_discarded()) return value;
    fs::rename(path, path.string() + ".corrupt-" + std::to_string(time(nullptr)));
    return fallback;
}

static void check_pattern(const Text &name, const Text &pattern) {
    if (!matches(pattern, name)) throw Refusal("bad name: " + dumps(name));
}

void check_name(const Text &name) { check_pattern(name, NAME); }

struct SqlError : std::runtime_error {
    explicit SqlError(sqlite3 *database) : std::runtime_error(sqlite3_errmsg(database)) {}
};

static void bind_value(sqlite3_stmt *statement, int at, const Json &value) {
    if (value.is_number_float()) {
        sqlite3_bind_double(statement, at, value);
    } else if (value.is_number() || value.is_boolean()) {
        sqlite3_bind_int64(statement, at, value.is_boolean() ? value.get<bool>() : value.get<int64_t>());
    } else if (!value.is_null()) {
        Text text = value.is_string() ? value.get<Text>() : dumps(value);
        sqlite3_bind_text(statement, at, text.data(), text.size(), SQLITE_TRANSIENT);
    }
}

static Json cell(sqlite3_stmt *statement, int at) {
    switch (sqlite3_column_type(statement, at)) {
    case SQLITE_NULL: return nullptr;
    case SQLITE_INTEGER: return sqlite3_column_int64(statement, at);
    case SQLITE_FLOAT: return sqlite3_column_double(statement, at);
    }
    auto text = reinterpret_cast<const char *>(sqlite3_column_text(statement, at));
    return Text(text, sqlite3_column_bytes(statement, at));
}

static Json execute(sqlite3 *database, const Text &query, const Json &params = Json::array()) {
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(database, query.c_str(), -1, &statement, nullptr)) throw SqlError(database);
    std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt *)> owner(statement, sqlite3_finalize);
    for (size_t at = 0; at < params.size(); at++) bind_value(statement, at + 1, params[at]);
    Json found = Json::array();
    for (int status; (status = sqlite3_step(statement)) != SQLITE_DONE;) {
        if (status != SQLITE_ROW) throw SqlError(database);
        Json &row = found.emplace_back(Json::array());
        for (int at = 0; at < sqlite3_column_count(statement); at++) row.push_back(cell(statement, at));
    }
    return found;
}

static sqlite3 *vault() try {
    if (fs::create_directories(home())) fs::permissions(home(), fs::perms::owner_all);  // secrets may be plain text
    sqlite3 *database;
    int failed = sqlite3_open((home() / "vault.db").c_str(), &database);
    std::unique_ptr<sqlite3, int (*)(sqlite3 *)> owner(database, sqlite3_close);
    if (failed) throw SqlError(database);
    sqlite3_busy_timeout(database, 5'000);
    execute(database, "BEGIN IMMEDIATE");  // two shells may start at once
    size_t version = execute(database, "PRAGMA user_version")[0][0];
    if (version > MIGRATIONS.size())
        throw Refusal("the vault has version " + std::to_string(version) + ", which is newer than this program");
    while (version < MIGRATIONS.size()) {
        for (auto &statement : MIGRATIONS[version++]) execute(database, statement);
        execute(database, "PRAGMA user_version = " + std::to_string(version));
    }
    execute(database, "COMMIT");
    return owner.release();
} catch (const SqlError &error) {
    throw Refusal(Text("cannot open the vault: ") + error.what());
}

Json sql(const Text &query, const Json &params) {
    static sqlite3 *database = vault();
    return execute(database, query, params);
}

static Json first_column(const Json &found) {
    Json cells = Json::array();
    for (auto &row : found) cells.push_back(row[0]);
    return cells;
}

static std::vector<Text> columns(const Text &table) {
    Json names = first_column(sql("SELECT name FROM pragma_table_info(?)", Json::array({table})));
    if (names.empty()) throw Refusal("no such table: " + table);
    return names;
}

Json rows(const Text &table) {
    auto names = columns(table);
    Json found = Json::array();
    for (auto &cells : sql("SELECT * FROM " + table + " ORDER BY rowid")) {
        Json &row = found.emplace_back();
        for (size_t at = 0; at < names.size(); at++) row[names[at]] = cells[at];
    }
    return found;
}

// Adds a row, or replaces the one with its key, within the table's caps.
void put(const Text &table, const Json &row) {
    auto known = columns(table);
    Json values = Json::array();
    Text names, marks;
    for (auto &[column, value] : row.items()) {
        Text place = table + "." + column;
        if (!std::count(known.begin(), known.end(), column)) throw Refusal("no such column: " + place);
        if (CHARACTERS_ALLOWED.count(place) && characters(value) > CHARACTERS_ALLOWED.at(place))
            throw Refusal(place + " holds at most " + std::to_string(CHARACTERS_ALLOWED.at(place)) + " characters");
        values += CHARACTERS_KEPT.count(place) ? Json(first_characters(value, CHARACTERS_KEPT.at(place))) : value;
        names += (names.empty() ? "" : ",") + column;
        marks += marks.empty() ? "?" : ",?";
    }
    if (KEY_PATTERNS.count(table)) {
        auto &[key, pattern] = KEY_PATTERNS.at(table);
        check_pattern(row.value(key, ""), pattern);
        if (ROWS_ALLOWED.count(table)) {
            Text others = "SELECT count(*) FROM " + table + " WHERE " + key + " != ?";
            if (sql(others, Json::array({row[key]}))[0][0] >= ROWS_ALLOWED.at(table))
                throw Refusal(table + " holds at most " + std::to_string(ROWS_ALLOWED.at(table)) + " rows");
        }
    }
    sql("REPLACE INTO " + table + "(" + names + ") VALUES (" + marks + ")", values);
    if (ROWS_KEPT.count(table)) {
        Text too_old = "SELECT rowid FROM " + table + " ORDER BY rowid DESC LIMIT 1 OFFSET ?";
        sql("DELETE FROM " + table + " WHERE rowid <= (" + too_old + ")", Json::array({ROWS_KEPT.at(table)}));
    }
}

void add_history(const Text &session, const Text &role, const Text &text) {
    put("history", {{"session", session}, {"role", role}, {"text", text}});
}

// The best matches that hold all the words. Each is quoted, so that none is FTS5 syntax.
Json search(const Text &words, int limit) {
    Text query = '"' + replaced(replaced(words, "\"", "\"\""), " ", "\" \"") + '"';
    return sql("SELECT session, role, history.text FROM history_fts(?) JOIN history ON id = history_fts.rowid"
               " ORDER BY rank, id DESC LIMIT ?",
               Json::array({query, limit}));
}

void add_input(const Text &line) { put("inputs", {{"line", line}}); }

Text normalize_tag(const Text &text) {
    Text word = replaced(replaced(text, "[ \t\r\n_#-]+", "-"), "^-|-$", "");
    for (char &letter : word) letter = std::tolower(static_cast<unsigned char>(letter));
    if (word.empty()) throw Refusal("a tag cannot be empty");
    for (auto [plural, singular] : PLURALS)
        if (std::regex_search(word, std::regex(plural))) return replaced(word, plural, singular);
    return word;
}

void tag(const Text &item, const Text &text) { put("tags", {{"item", item}, {"tag", normalize_tag(text)}}); }

Json tagged(const Text &text) {
    return first_column(sql("SELECT item FROM tags WHERE tag = ? ORDER BY item", Json::array({normalize_tag(text)})));
}

// What lies within `depth` links of an item, in either direction, and how far away.
Json linked(const Text &item, int depth) {
    return sql("WITH RECURSIVE near(item, far) AS (SELECT ?, 0 UNION SELECT iif(source = item, target, source), far + 1"
               " FROM near JOIN links ON item IN (source, target) WHERE far < ?)"
               " SELECT item, min(far) FROM near GROUP BY item HAVING min(far) > 0 ORDER BY 2, 1",
               Json::array({item, depth}));
}

static Text new_id() { return sql("SELECT 'id-' || lower(hex(randomblob(6)))")[0][0]; }

Text add_record(const Text &title, const Text &text) {
    Text record = new_id();
    put("records", {{"id", record}, {"title", title}});
    for (size_t position = 0, start = 0; start < text.size(); position++) {
        Text chunk = first_characters(text.substr(start, 4 * CHUNK_CHARACTERS), CHUNK_CHARACTERS);
        put("chunks", {{"record", record}, {"position", position}, {"text", chunk}});
        start += chunk.size();
    }
    return record;
}

// The settings of a folder and of those above it. The nearest wins.
Json folder_defaults(const Text &folder) {
    Text above = "SELECT defaults FROM folders WHERE instr(? || '/', rtrim(folder, '/') || '/') = 1";
    Json defaults = Json::object();
    for (auto &row : sql(above + " ORDER BY length(folder)", Json::array({folder})))
        defaults.update(Json::parse(row[0].get<Text>()));
    return defaults;
}

static void check_seal() {
    for (auto &row : sql("SELECT value FROM meta WHERE name = 'seal' AND value != ?", Json::array({seal.name})))
        throw Refusal("the vault is sealed with " + row[0].get<Text>() + ", which is not installed");
}

void unlock(const Text &passphrase) {
    check_seal();
    seal.open(passphrase);
}

void set_secret(const Text &name, const Text &text) {
    check_seal();
    put("secrets", {{"name", name}, {"value", seal.wrap(text)}});
    put("meta", {{"name", "seal"}, {"value", seal.name}});
}

Text get_secret(const Text &name) {
    check_seal();
    for (auto &row : sql("SELECT value FROM secrets WHERE name = ?", Json::array({name}))) return seal.unwrap(row[0]);
    throw Refusal("no such secret: " + name);
}

static void log_uncaught() {
    try {
        throw;
    } catch (const std::exception &error) {
        debug("uncaught", {{"message", error.what()}});
    }
    std::cout.flush();
    _exit(1);
}

void start_debug(const Text &format) {
    if (format != "text" && format != "json") throw Refusal("no such debug format: " + format);
    debug_format = format;
    std::set_terminate(log_uncaught);
}

void debug(const Text &event, const Json &metadata) {
    if (debug_format.empty()) return;
    size_t size = dumps(metadata).size();
    Json kept = size > METADATA_BYTES ? Json{{"dropped_bytes", size}} : metadata;
    put("debug", {{"event", event}, {"metadata", dumps(kept)}});
    if (debug_format == "json")
        std::cerr << dumps({{"time", now()}, {"event", event}, {"metadata", kept}}) << "\n";
    else
        std::cerr << now() << " " << event << " " << dumps(kept) << "\n";
}

// What to show of an output. A long one is kept whole in a file.
Text spill(const Text &text) {
    if (characters(text) <= SHOWN_CHARACTERS) return text;
    fs::path path = home() / "spill" / (new_id() + ".txt");
    write_atomic(path, text);
    return first_characters(text, SHOWN_CHARACTERS) + "\n[all " + std::to_string(characters(text)) +
           " characters are in " + path.string() + "]";
}

EXPOSE(store, dumps); EXPOSE(store, write_atomic); EXPOSE(store, read_json); EXPOSE(store, check_name);
EXPOSE(store, sql); EXPOSE(store, rows); EXPOSE(store, put); EXPOSE(store, add_history); EXPOSE(store, search);
EXPOSE(store, add_input); EXPOSE(store, normalize_tag); EXPOSE(store, tag); EXPOSE(store, tagged);
EXPOSE(store, linked); EXPOSE(store, add_record); EXPOSE(store, folder_defaults); EXPOSE(store, unlock);
EXPOSE(store, set_secret); EXPOSE(store, get_secret); EXPOSE(store, start_debug); EXPOSE(store, debug);
EXPOSE(store, spill);

}  // namespace store
