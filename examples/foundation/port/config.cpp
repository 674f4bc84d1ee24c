#include "config.hpp"

#include "store.hpp"

namespace config {

struct Entry {
    Text type, fallback, pattern, wanted;  // an empty pattern allows anything; `wanted` is the pattern in words
};

static const Json BACKENDS = {
    {"host", Json::array({"default"})},
    {"llama-cpp", Json::array({"local"})},
    {"ollama", Json::array({"llama3.2", "qwen2.5"})},
};
static const Text SYSTEM_PROMPT = "You are an assistant in a terminal. Be brief, and say when you are unsure.";

static Text backend_names(const Text &separator) {
    Text names;
    for (auto &backend : BACKENDS.items()) names += (names.empty() ? "" : separator) + backend.key();
    return names;
}

static const std::map<Text, Entry> CATALOG = {
    {"backend", {"text", "host", backend_names("|"), "one of " + backend_names(", ")}},
    {"host_command", {"text", "", "", ""}},
    {"max_tokens", {"integer", "4096", "[1-9][0-9]{0,5}", "from 1 to 999999"}},
    {"model", {"text", "default", "[A-Za-z0-9_.:/-]{1,128}", "a model's name"}},
    {"stream", {"boolean", "false", "true|false", "true or false"}},
    {"system_prompt", {"text", SYSTEM_PROMPT, "", ""}},
    {"temperature", {"number", "0.7", R"([01](\.[0-9]{1,3})?|2(\.0{1,3})?)", "from 0 to 2, with at most 3 decimals"}},
};
static std::map<Text, Text> exported;  // what this process put into the environment, which is therefore no override

Json backends() { return BACKENDS; }

static const Entry &entry(const Text &name) {
    if (!CATALOG.count(name)) throw Refusal("no such setting: " + name);
    return CATALOG.at(name);
}

Json parse(const Text &name, const Text &text) {
    auto &[type, fallback, pattern, wanted] = entry(name);
    if (!pattern.empty() && !store::matches(pattern, text))
        throw Refusal(name + " must be " + wanted + ", not " + store::dumps(text));
    return type == "text" ? Json(text) : type == "number" ? Json(std::stod(text)) : Json::parse(text);
}

void seed() {
    Json defaults;
    for (auto &[name, setting] : CATALOG) defaults[name] = setting.fallback;
    store::sql("INSERT OR IGNORE INTO settings SELECT 'global', key, value FROM json_each(?)", Json::array({defaults}));
}

void set(const Text &scope, const Text &name, const Text &text) {
    if (!store::matches("global|(profile|bot):" + store::NAME, scope)) throw Refusal("no such scope: " + scope);
    parse(name, text);
    store::put("settings", {{"scope", scope}, {"name", name}, {"value", text}});
}

Text variable(const Text &name) {
    Text upper = "ASSISTANT_";
    for (unsigned char letter : name) upper += std::toupper(letter);
    return upper;
}

static bool overridden(const Text &name) {
    const char *value = std::getenv(variable(name).c_str());
    return value && !(exported.count(name) && exported[name] == value);
}

static Text text_of(const Text &name, const Text &profile, const Text &bot) {
    const Entry &setting = entry(name);
    if (overridden(name)) return env(variable(name));
    Text query = "SELECT value FROM settings WHERE scope = ? AND name = ?";
    for (const Text &scope : {"bot:" + bot, "profile:" + profile, Text("global")})
        for (auto &row : store::sql(query, Json::array({scope, name}))) return row[0];
    return setting.fallback;
}

Json get(const Text &name, const Text &profile, const Text &bot) { return parse(name, text_of(name, profile, bot)); }

Json export_env(const Text &profile, const Text &bot) {
    Json variables;
    for (auto &[name, setting] : CATALOG) {
        Text text = text_of(name, profile, bot);
        parse(name, text);
        if (!overridden(name)) setenv(variable(name).c_str(), (exported[name] = text).c_str(), 1);
        variables[variable(name)] = text;
    }
    return variables;
}

}  // namespace config

EXPOSE(config, backends);
EXPOSE(config, parse);
EXPOSE(config, seed);
EXPOSE(config, set);
EXPOSE(config, get);
EXPOSE(config, export_env);
