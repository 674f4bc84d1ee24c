// The vault: one SQLite database under ASSISTANT_HOME, and the files beside it.
#pragma once
#include "common.hpp"

namespace store {

inline const Text NAME = "[A-Za-z0-9][A-Za-z0-9_-]{0,63}";

// How secrets are kept. This one stores plain text: to encrypt, put your own in `store::seal`.
struct Seal {
    Text name = "plain";
    std::function<void(const Text &)> open = [](const Text &passphrase) {
        if (!passphrase.empty()) throw Refusal("a passphrase needs a seal, and none is installed");
    };
    std::function<Text(const Text &)> wrap = [](const Text &text) { return text; }, unwrap = wrap;
};
extern Seal seal;

fs::path home();
Text now();
Text dumps(const Json &value);
bool matches(const Text &pattern, const Text &text);
size_t characters(const Text &text);
Text first_characters(const Text &text, size_t count);
void write_atomic(const fs::path &path, const Text &text);
Json read_json(const fs::path &path, const Json &fallback);
void check_name(const Text &name);

// Pass `params` as Json::array({...}): bare braces around two texts can make an object.
Json sql(const Text &query, const Json &params = Json::array());
Json rows(const Text &table);
void put(const Text &table, const Json &row);

void add_history(const Text &session, const Text &role, const Text &text);
Json search(const Text &words, int limit);
void add_input(const Text &line);
Text normalize_tag(const Text &text);
void tag(const Text &item, const Text &text);
Json tagged(const Text &text);
Json linked(const Text &item, int depth);
Text add_record(const Text &title, const Text &text);
Json folder_defaults(const Text &folder);

void unlock(const Text &passphrase);
void set_secret(const Text &name, const Text &text);
Text get_secret(const Text &name);

void start_debug(const Text &format);
void debug(const Text &event, const Json &metadata);
Text spill(const Text &text);

}  // namespace store
