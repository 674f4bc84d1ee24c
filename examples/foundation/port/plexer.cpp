// A flow is a list of steps such as {"op": "split", "command": "top"}. A controller does one and returns its result.
#include "plexer.hpp"

#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

namespace plexer {
using std::to_string;

const size_t MAX_STEPS = 32, MAX_FLOW_BYTES = 16'384, MAX_TEXT = 4'000, MAX_OPTIONS = 9, MAX_REPLY_BYTES = 1'000'000;
const int MAX_TIMEOUT = 3'600, REPLY_TIMEOUT = 10;

// Each operation's fields with their defaults. null marks a required one, but `pane` may come from an earlier split.
const Json OPERATIONS = Json::parse(R"({
    "list": {},
    "split": {"command": "", "direction": "right"},
    "send": {"enter": true, "pane": null, "text": null},
    "capture": {"pane": null},
    "close": {"pane": null},
    "ask": {"kind": null, "options": [], "prompt": null, "timeout": 60}
})");
const std::map<Text, Text> RESULTS = {{"list", "array"},     {"split", "string"}, {"send", "null"},
                                      {"capture", "string"}, {"close", "null"},   {"ask", "object"}};
const std::map<Text, Text> PATTERNS = {
    {"pane", "%[0-9]{1,9}"}, {"direction", "right|down"}, {"kind", "menu|text|message"}};
const std::map<Text, Text> HINTS = {
    {"menu", "number (anything else cancels): "}, {"text", "> "}, {"message", "press enter "}};

// Runs in the popup. It shows $1, waits $2 seconds for a line, and leaves "STATUS LINE" in the buffer $3.
const Text POPUP = R"sh(trap : INT; printf %s "$1"
line=$(timeout --foreground "$2" sh -c 'IFS= read -r line && printf %s "$line"')
printf '%s %s' "$?" "$line" | tmux load-buffer -b "$3" -)sh";

// The first multiplexer whose socket is there, or an empty object.
Json detect() {
    const Text sockets[][2] = {{"native", env("ASSISTANT_PLEXER_SOCKET")},
                               {"tmux", env("TMUX").substr(0, env("TMUX").find(','))}};
    std::error_code unreadable;
    for (const auto &[name, path] : sockets)
        if (fs::is_socket(path, unreadable)) return {{"name", name}, {"socket", path}};
    return Json::object();
}

Text tmux(const Text &server, std::vector<Text> words) {
    for (Text &word : words)
        if (!word.empty() && word.back() == ';') word.insert(word.size() - 1, "\\");  // or it would end the command
    words.insert(words.begin(), server);
    Text command = "exec </dev/null 2>&1 tmux -u -S", output;
    for (const Text &word : words) command += " '" + std::regex_replace(word, std::regex("'"), "'\\''") + "'";
    FILE *pipe = popen(command.c_str(), "r");
    if (!pipe) throw Refusal("tmux could not be started");
    for (int byte; (byte = fgetc(pipe)) != EOF;) output += char(byte);
    int status = pclose(pipe);
    if (WEXITSTATUS(status) == 127) throw Refusal("tmux is not on PATH");
    output.erase(output.find_last_not_of('\n') + 1);
    output = Json::parse(Json(output).dump(-1, ' ', false, Json::error_handler_t::replace));  // mends broken UTF-8
    if (status) throw Refusal("tmux: " + output);
    return output;
}

Json ask_in_popup(const Text &server, const Json &step) {
    std::map<Text, Text> options;
    std::vector<Text> lines = {step["prompt"].get<Text>()};
    for (Text option : step["options"]) {
        Text number = to_string(lines.size());
        options[number] = option;
        lines.push_back(number + ") " + option);
    }
    Text kind = step["kind"], shown, buffer = "assistant-" + to_string(getpid());
    for (const Text &line : lines) shown += std::regex_replace(line, std::regex("[\x01-\x1f\x7f]"), " ") + "\n";
    shown += HINTS.at(kind);
    tmux(server, {"display-popup", "-E", "sh", "-c", POPUP, "ask", shown, step["timeout"].dump(), buffer});
    Text reply = tmux(server, {"show-buffer", "-b", buffer});
    tmux(server, {"delete-buffer", "-b", buffer});
    Text status = reply.substr(0, reply.find(' ')), line = reply.substr(reply.find(' ') + 1);
    if (status == "124") return {{"status", "timed out"}};
    if (status != "0" || (kind == "menu" && !options.count(line))) return {{"status", "cancelled"}};
    return {{"status", "answered"}, {"answer", kind == "menu" ? options[line] : kind == "text" ? line : ""}};
}

Json tmux_controller(const Text &server, const Json &step) {
    Text op = step["op"], pane = step.value("pane", "");
    if (op == "list") {
        std::istringstream rows(
            tmux(server, {"list-panes", "-F", "#{pane_id} #{pane_width} #{pane_height} #{pane_active}"}));
        Json panes = Json::array();
        for (int width, height, active; rows >> pane >> width >> height >> active;)
            panes.push_back({{"pane", pane}, {"width", width}, {"height", height}, {"active", active == 1}});
        return panes;
    }
    if (op == "split") {
        std::vector<Text> words = {"split-window", step["direction"] == "right" ? "-h" : "-v", "-dPF", "#{pane_id}"};
        if (step["command"] != "") words.insert(words.end(), {"--", step["command"].get<Text>()});
        return tmux(server, words);
    }
    if (op == "ask") return ask_in_popup(server, step);
    if (op == "capture") return tmux(server, {"capture-pane", "-p", "-t", pane});
    if (op == "close") tmux(server, {"kill-pane", "-t", pane});
    if (op == "send")
        tmux(server, {"send-keys", "-t", pane, "-l", "--", step["text"].get<Text>() + (step["enter"] ? "\r" : "")});
    return nullptr;
}

// Sends the step as a line on a connection of its own. The reply is a line: {"result": …} or {"error": "…"}.
Json native_controller(const Text &server, const Json &step) {
    int connection = socket(AF_UNIX, SOCK_STREAM, 0);
    timeval patience = {step.value("timeout", REPLY_TIMEOUT), 0};
    for (int way : {SO_RCVTIMEO, SO_SNDTIMEO}) setsockopt(connection, SOL_SOCKET, way, &patience, sizeof patience);
    sockaddr_un address = {AF_UNIX, {}};
    bool whole_path = server.copy(address.sun_path, sizeof address.sun_path - 1) == server.size();
    Text op = step["op"], request = step.dump() + "\n", line;
    ssize_t count = -1;
    errno = 0;
    if (whole_path && connect(connection, reinterpret_cast<sockaddr *>(&address), sizeof address) == 0)
        count = send(connection, request.data(), request.size(), MSG_NOSIGNAL);
    for (char chunk[65'536]; count > 0 && line.size() < MAX_REPLY_BYTES && line.find('\n') == Text::npos;)
        if ((count = read(connection, chunk, sizeof chunk)) > 0) line.append(chunk, count);
    bool late = count < 0 && errno == EAGAIN;
    close(connection);
    if (late && op == "ask") return {{"status", "timed out"}};
    if (count < 0) throw Refusal(late ? "native: no reply in time" : "native: the connection failed");
    if (line.find('\n') >= MAX_REPLY_BYTES)
        throw Refusal("native: no whole reply within " + to_string(MAX_REPLY_BYTES) + " bytes");
    const Json reply = Json::parse(line.substr(0, line.find('\n')), nullptr, false);
    if (reply.contains("error") && reply["error"].is_string()) throw Refusal("native: " + reply["error"].get<Text>());
    if (reply.contains("result") && reply["result"].type_name() == RESULTS.at(op)) return reply["result"];
    throw Refusal("native: not a reply to " + op);
}

const std::map<Text, Json (*)(const Text &, const Json &)> CONTROLLERS = {{"native", native_controller},
                                                                          {"tmux", tmux_controller}};

bool fits(const Text &field, const Json &value) {
    if (field == "enter") return value.is_boolean();
    if (field == "timeout") return value.is_number_integer() && value >= 1 && value <= MAX_TIMEOUT;
    if (field == "options")
        return value.is_array() && value.size() <= MAX_OPTIONS &&
               std::all_of(value.begin(), value.end(), [](const Json &each) { return fits("text", each); });
    if (!value.is_string()) return false;
    Text text = value;
    size_t characters = std::count_if(text.begin(), text.end(), [](char byte) { return (byte & 0xC0) != 0x80; });
    if (characters > MAX_TEXT || text.find('\0') != Text::npos) return false;
    return !PATTERNS.count(field) || std::regex_match(text, std::regex(PATTERNS.at(field)));
}

// The step with its defaults filled in.
Json check_step(const Json &given, bool after_split) {
    if (!given.contains("op") || !given["op"].is_string() || !OPERATIONS.contains(given["op"].get<Text>())) {
        Text names;
        for (const auto &operation : OPERATIONS.items()) names += (names.empty() ? "" : ", ") + operation.key();
        throw Refusal("op must be one of " + names);
    }
    Text op = given["op"];
    Json step = OPERATIONS[op];
    for (const auto &[field, value] : given.items()) {
        if (field == "op") continue;
        if (!step.contains(field)) throw Refusal(op + " takes no " + Json(field).dump());
        if (!fits(field, value)) throw Refusal(field + " is not valid, or past its limit");
    }
    step.update(given);
    for (const auto &[field, value] : step.items())
        if (value.is_null() && !(field == "pane" && after_split)) throw Refusal(op + " needs " + field);
    if (op == "ask" && (step["kind"] == "menu") == step["options"].empty())
        throw Refusal("a menu needs options, and no other kind takes them");
    return step;
}

Json check_flow(const Json &flow) {
    if (!flow.is_array() || flow.empty() || flow.size() > MAX_STEPS)
        throw Refusal("a flow is a list of 1 to " + to_string(MAX_STEPS) + " steps");
    Json steps = Json::array();
    bool after_split = false;
    try {
        for (const Json &step : flow) {
            steps.push_back(check_step(step, after_split));
            after_split |= step["op"] == "split";
        }
    } catch (const Refusal &refusal) {
        throw Refusal("step " + to_string(steps.size() + 1) + ": " + refusal.what());
    }
    if (flow.dump().size() > MAX_FLOW_BYTES)
        throw Refusal("a flow has at most " + to_string(MAX_FLOW_BYTES) + " bytes");
    return steps;
}

Json run_flow(const Json &flow) {
    Json steps = check_flow(flow), plexer = detect(), results = Json::array(), newest_pane;
    if (plexer.empty()) throw Refusal("no multiplexer: run inside tmux, or set ASSISTANT_PLEXER_SOCKET");
    for (Json &step : steps) {
        if (step.contains("pane") && step["pane"].is_null()) step["pane"] = newest_pane;
        try {
            results.push_back(CONTROLLERS.at(plexer["name"])(plexer["socket"], step));
        } catch (const Refusal &refusal) {
            throw Refusal("step " + to_string(results.size() + 1) + ": " + refusal.what());
        }
        if (step["op"] == "split") newest_pane = results.back();
        if (step["op"] == "ask" && results.back().value("status", Json()) != "answered") break;
    }
    return results;
}

EXPOSE(plexer, detect);
EXPOSE(plexer, check_flow);
EXPOSE(plexer, run_flow);
}
