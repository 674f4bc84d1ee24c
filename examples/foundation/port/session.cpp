#include "session.hpp"

#include <fnmatch.h>
#include <set>
#include <unistd.h>

#include "store.hpp"

namespace session {
const std::set<Text> SHELLS = {"sh", "ash", "bash", "csh", "dash", "fish", "ksh", "mksh", "nu", "pwsh", "tcsh", "zsh"};
const size_t MAX_LEVELS = 64, MAX_KEPT = 20;

Text valid_utf8(const Text &bytes) {
    return Json::parse(Json(bytes).dump(-1, ' ', false, Json::error_handler_t::replace));
}

// The groups of the pattern in a file. A process can vanish at any time, so a missing file has none.
std::vector<Text> first_match(const Text &path, const Text &pattern) {
    std::ostringstream bytes;
    bytes << std::ifstream(path).rdbuf();
    Text text = valid_utf8(bytes.str());
    std::smatch found;
    if (!std::regex_search(text, found, std::regex(pattern))) return {};
    return {found.begin() + 1, found.end()};
}

// A process and its parents, nearest first.
Json ancestors(const Text &proc, int pid) {
    Json chain = Json::array();
    while (chain.size() < MAX_LEVELS) {
        // A name may hold spaces and brackets, so it runs to the last bracket.
        Text path = proc + "/" + std::to_string(pid) + "/stat";
        auto stat = first_match(path, R"(\(([\s\S]*)\) \S (\d+)(?: \S+){17} (\d+))");
        if (stat.empty()) break;
        chain.push_back({{"pid", pid}, {"name", stat[0]}, {"ticks", std::stoll(stat[2])}});
        pid = std::stoi(stat[1]);
    }
    return chain;
}

// Names and records the nearest shell from `pid` upwards. Without one, `pid` stands in for it.
Text shell_context(const Text &proc, int pid) {
    Json chain = ancestors(proc, pid);
    auto shell = std::find_if(chain.begin(), chain.end(), [](Json &it) { return SHELLS.count(it["name"]); });
    if (shell == chain.end()) shell = chain.begin();
    auto booted = first_match(proc + "/stat", R"(btime (\d+))");
    auto boot_id = first_match(proc + "/sys/kernel/random/boot_id", "^([0-9a-f]{8})");
    if (chain.empty() || booted.empty() || boot_id.empty())
        throw Refusal("cannot identify the shell: set ASSISTANT_SESSION to a word");
    time_t started = std::stoll(booted[0]) + shell->at("ticks").get<long long>() / sysconf(_SC_CLK_TCK);
    char stamp[32];
    strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", gmtime(&started));
    Text context = Text(stamp) + "-p" + shell->at("pid").dump() + "-" + boot_id[0], parents;
    for (Json &it : ancestors(proc, shell->at("pid")))
        parents += (parents.empty() ? "" : " < ") + it["name"].get<Text>() + "[" + it["pid"].dump() + "]";
    store::put("shells", {{"context", context}, {"chain", parents}, {"seen", store::now()}});
    return context;
}

Text export_context(const Text &proc, int pid) {
    Text context = env("ASSISTANT_SESSION");
    // A whole id was inherited from an assistant in another shell, and pins nothing.
    if (context.empty() || store::matches("[0-9]{8}-[0-9]{6}-p[0-9]+-[0-9a-f]{8}", context))
        context = shell_context(proc, pid);
    else if (!store::matches(store::NAME, context))
        throw Refusal("ASSISTANT_SESSION must be a word of at most 64 letters, digits, _ and -");
    setenv("ASSISTANT_SESSION", context.c_str(), 1);
    return context;
}

Text profile_file(const Text &profile, const Text &bot, const Text &kind) {
    store::check_name(profile);
    if (!bot.empty()) store::check_name(bot);
    Text owner = bot.empty() ? profile : profile + ".bot." + bot;
    return Text(store::home()) + "/profiles/" + owner + "." + kind + ".json";
}

void write_file(const Text &path, const Json &value) {
    store::write_atomic(path, store::dumps(value) + "\n");
}

Json read_file(const Text &path, const Json &empty) {
    Json value = store::read_json(path, empty);
    return value.type() == empty.type() ? value : empty;
}

std::vector<fs::path> glob(const Text &pattern) {
    std::vector<fs::path> found;
    std::error_code no_folder;
    for (const fs::path &it : fs::directory_iterator(fs::path(store::home()) / "profiles", no_folder))
        if (fnmatch(pattern.c_str(), it.filename().c_str(), 0) == 0) found.push_back(it);
    return found;
}

// Writes a context's file, and deletes the oldest of its kind.
void write_newest(const Text &profile, const Text &bot, const Text &kind, const Text &context, const Json &value) {
    fs::path path = profile_file(profile, bot, kind + "." + context);
    write_file(path, value);
    std::set<std::pair<fs::file_time_type, fs::path>> others;
    for (auto &it : glob(fs::path(profile_file(profile, bot, kind + ".*")).filename()))
        if (it.filename() != path.filename()) others.emplace(fs::last_write_time(it), it);
    for (; others.size() >= MAX_KEPT; others.erase(others.begin())) fs::remove(others.begin()->second);
}

// Leaves out system messages, so that a changed prompt reaches old conversations too.
Json spoken(const Json &messages) {
    Json kept = Json::array();
    for (const Json &it : messages)
        if (it.is_object() && it.value("role", Json()) != "system") kept.push_back(it);
    return kept;
}

void save(const Text &profile, const Text &bot, const Text &context, const Json &messages) {
    write_newest(profile, bot, "session", context, spoken(messages));
}

Json load(const Text &profile, const Text &bot, const Text &context) {
    return spoken(read_file(profile_file(profile, bot, "session." + context), Json::array()));
}

void save_turn(const Text &profile, const Text &context, Json turn) {
    turn["updated"] = store::now();
    write_newest(profile, "", "turn", context, turn);
}

Json load_turn(const Text &profile, const Text &context) {
    Json saved = read_file(profile_file(profile, "", "turn." + context), Json::object()), turn = NO_TURN;
    for (auto &[key, value] : turn.items())
        if (value.is_number() ? saved[key].is_number_integer() : saved[key].type() == value.type()) value = saved[key];
    return turn;
}

// Notes a profile's system prompt in a file of its own, and a bot's prompt in the profile's registry.
void register_prompt(const Text &profile, const Text &bot, const Text &prompt) {
    Text path = profile_file(profile, "", bot.empty() ? "system" : "bots");
    Json prompts = read_file(path, Json::object());
    prompts[bot.empty() ? "prompt" : bot] = prompt;
    write_file(path, prompts);
}

Json profiles() {
    std::set<Text> names;
    for (auto &it : glob("*.system.json")) names.insert(it.stem().stem());
    return names;
}

Json bots(const Text &profile) {
    std::set<Text> names;
    for (const Json &row : store::sql("SELECT name FROM bots")) names.insert(row[0].get<Text>());
    Json registry = read_file(profile_file(profile, "", "bots"), Json::object());
    for (auto &it : registry.items()) names.insert(it.key());
    return names;
}
} // namespace session

EXPOSE(session, ancestors);
EXPOSE(session, shell_context);
EXPOSE(session, export_context);
EXPOSE(session, save);
EXPOSE(session, load);
EXPOSE(session, save_turn);
EXPOSE(session, load_turn);
EXPOSE(session, register_prompt);
EXPOSE(session, profiles);
EXPOSE(session, bots);
