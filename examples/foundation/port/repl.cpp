#include "repl.hpp"

#include <csignal>
#include <sys/wait.h>
#include <unistd.h>

#include "config.hpp"
#include "plexer.hpp"
#include "session.hpp"
#include "store.hpp"

namespace repl {
const Text VERSION = "assistant 1.0";
const int INTERRUPTED = 130;
const Text USAGE = R"(usage: assistant [OPTION]... [MESSAGE]

Answers MESSAGE, or without one starts a conversation.

options:
  --profile NAME         use this profile
  --bot NAME             talk to this bot
  --continue             first finish the turn that was interrupted
  --debug                keep a debug log
  --debug-format FORMAT  text or json
  --set NAME=VALUE       store a global setting and exit; may be repeated
  --flow FILE            run a JSON flow of pane operations and exit
  --version              show the version
  -h, --help             show this help
)";
const std::map<Text, Text> COMMANDS = {
    {"/help", "list the commands"},
    {"/quit", "save and leave"},
    {"/exit", "save and leave"},
    {"/profiles", "list the profiles"},
    {"/profile", "switch to profile NAME, or to the default one"},
    {"/bots", "list the bots"},
    {"/bot", "switch to bot NAME, or to none"},
    {"/ctx", "show the shell context"},
    {"/clear", "forget this conversation"},
};

volatile sig_atomic_t interrupted;

[[noreturn]] void misused(const Text &why) {
    std::cerr << USAGE.substr(0, USAGE.find('\n')) << "\nassistant: error: " << why << "\n";
    std::exit(2);
}

// A dash alone, a negative number and a sentence are plain words.
bool is_flag(const Text &word) {
    Text name = word.substr(0, word.find('='));
    bool one_word = name.find(' ') == Text::npos;
    return name.size() > 1 && name[0] == '-' && one_word && name.find_first_not_of("0123456789.", 1) != Text::npos;
}

// The type of an option's default says how it is read.
Json parse_options(const std::vector<Text> &words) {
    Json options = {{"--profile", "default"}, {"--bot", ""},  {"--continue", false},      {"--debug", false},
                    {"--set", Json::array()}, {"--flow", ""}, {"--debug-format", "text"}};
    bool flags_ended = false;
    for (size_t at = 0; at < words.size(); at++) {
        Text word = session::valid_utf8(words[at]), flag = word.substr(0, word.find('='));
        if (word == "--" && !flags_ended) {
            flags_ended = true;
        } else if (flags_ended || !is_flag(word)) {
            if (!options.emplace("message", word).second) misused("more than one message");
        } else if (word == "-h" || word == "--help" || word == "--version") {
            std::cout << (word == "--version" ? VERSION + "\n" : USAGE);
            std::exit(0);
        } else if (!options.contains(flag)) {
            misused("unknown option " + word);
        } else if (options[flag].is_boolean()) {
            if (word != flag) misused(flag + " takes no value");
            options[flag] = true;
        } else {
            if (word == flag && (++at == words.size() || is_flag(words[at]))) misused(flag + " needs a value");
            Text value = word == flag ? words[at] : word.substr(flag.size() + 1);
            if (flag == "--debug-format" && value != "text" && value != "json") misused(flag + " is text or json");
            (options[flag].is_array() ? options[flag].emplace_back() : options[flag]) = value;
        }
    }
    return options;
}

Text trimmed(const Text &text) {
    size_t from = text.find_first_not_of(" \t\r\n");
    return from == Text::npos ? "" : text.substr(from, text.find_last_not_of(" \t\r\n") + 1 - from);
}

// Returns whether the command succeeded. Its input waits in a file, so that neither side can block the other.
bool run_host(const Text &command, const Text &input, Text &output) {
    FILE *message = tmpfile();
    int reply[2], status = -1;
    if (!message || fwrite(input.data(), 1, input.size(), message) != input.size() || pipe(reply))
        throw std::system_error(errno, std::generic_category());
    rewind(message);
    interrupted = false;
    pid_t host = fork();
    if (host == 0) {
        dup2(fileno(message), 0), dup2(reply[1], 1);
        close(fileno(message)), close(reply[0]), close(reply[1]);
        execl("/bin/sh", "/bin/sh", "-c", command.c_str(), nullptr);
        _exit(127);
    }
    fclose(message), close(reply[1]);
    char chunk[4096];
    for (ssize_t size; !interrupted && (size = read(reply[0], chunk, sizeof chunk)) > 0;) output.append(chunk, size);
    close(reply[0]);
    if (host < 0) return false;
    do {
        if (interrupted) kill(host, SIGKILL);
    } while (waitpid(host, &status, 0) < 0 && errno == EINTR);
    return status == 0;
}

Json new_turn(const Text &goal) {
    Json turn = session::NO_TURN;
    turn["goal"] = goal;
    return turn;
}

struct Chat {
    Text context = session::export_context("/proc", getppid()), profile, bot;
    Json messages;

    Chat(const Text &profile, const Text &bot) { switch_to(profile, bot); }

    void switch_to(Text new_profile, Text new_bot) {
        messages = session::load(new_profile, new_bot, context);
        profile = new_profile, bot = new_bot;
        session::register_prompt(profile, "", config::get("system_prompt", profile, ""));
        Json found = store::sql("SELECT prompt FROM bots WHERE name = ? AND prompt != ''", Json::array({bot}));
        Text prompt = found.empty() ? "" : found[0][0];
        if (!bot.empty()) session::register_prompt(profile, bot, prompt);
        config::export_env(profile, bot);
        setenv("ASSISTANT_BOT_PROMPT", prompt.c_str(), 1);
        setenv("ASSISTANT_CONVERSATION", session::profile_file(profile, bot, "session." + context).c_str(), 1);
    }

    Text setting(const Text &name) { return config::get(name, profile, bot); }

    void save() { session::save(profile, bot, context, messages); }

    // The turn stays open on disk until its reply is saved, so that --continue can finish it.
    int answer(Json turn) {
        Text host = setting("host_command"), goal = turn["goal"], output;
        if (host.empty()) throw Refusal("no host command: name one with --set host_command=COMMAND");
        turn.update({{"open", true}, {"steps", turn["steps"].get<long long>() + 1}});
        turn["tools"].push_back(host);
        session::save_turn(profile, context, turn);
        store::debug("turn", {{"goal", goal}, {"steps", turn["steps"]}});
        bool succeeded = run_host(host, goal + "\n", output);
        if (interrupted) {
            std::cerr << "\ninterrupted: --continue finishes this turn\n";
            return INTERRUPTED;
        }
        if (!succeeded) throw Refusal("the host command failed: --continue tries again");
        Text reply = trimmed(session::valid_utf8(output));
        for (auto &[role, text] : {std::pair("user", goal), std::pair("assistant", reply)}) {
            messages.push_back({{"role", role}, {"content", text}});
            store::add_history(context, role, text);
        }
        save();
        turn["open"] = false;
        session::save_turn(profile, context, turn);
        std::cout << store::spill(reply) << "\n";
        return 0;
    }

    // Returns whether the conversation goes on.
    bool command(const Text &line) {
        Text rest = trimmed(line.substr(1)), name = rest.substr(0, rest.find_first_of(" \t"));
        Text argument = std::regex_replace(trimmed(rest.substr(name.size())), std::regex("[ \t]+"), " ");
        if (name.empty()) throw Refusal("a command follows the /: /help lists them");
        if (!COMMANDS.count("/" + name)) throw Refusal("unknown command /" + name + ": /help lists them");
        if (name == "help") {
            for (auto &[command, purpose] : COMMANDS)
                std::cout << command << Text(11 - command.size(), ' ') << purpose << "\n";
        } else if (name == "profiles" || name == "bots") {
            for (Text it : name == "profiles" ? session::profiles() : session::bots(profile))
                std::cout << (it == (name == "profiles" ? profile : bot) ? "* " : "  ") << it << "\n";
        } else if (name == "profile") {
            switch_to(argument.empty() ? "default" : argument, "");
        } else if (name == "bot") {
            switch_to(profile, argument);
        } else if (name == "ctx") {
            std::cout << context << "\n";
        } else if (name == "clear") {
            messages = Json::array();
            save();
            session::save_turn(profile, context, session::NO_TURN);
        }
        return name != "quit" && name != "exit";
    }

    // Returns false at the end of the input. Ctrl-C gives an empty line.
    bool prompt(Text &line) {
        Text bar = "[" + (bot.empty() ? profile : profile + "/" + bot) + " | " + setting("backend") + " " +
                   setting("model") + " | " + std::to_string(messages.size()) + " messages]";
        interrupted = false;
        std::cout << (isatty(1) ? "\033[7m" + bar + "\033[0m" : bar) << "\n> ";
        if (std::getline(std::cin, line)) return true;
        std::cout << "\n";
        line.clear(), std::cin.clear(), clearerr(stdin);
        return interrupted;
    }

    void converse() {
        std::cout << VERSION << ": /help lists the commands\n";
        for (Text line; prompt(line);) {
            if ((line = trimmed(session::valid_utf8(line))).empty()) continue;
            try {
                store::add_input(line);
                if (line[0] != '/') answer(new_turn(line));
                else if (!command(line)) break;
            } catch (const Refusal &refusal) {
                std::cerr << "assistant: " << refusal.what() << "\n";
            }
        }
        save();
    }
};

int start(const Json &options) {
    store::unlock(env("ASSISTANT_PASSPHRASE"));
    config::seed();
    for (Text assignment : options["--set"]) {
        size_t equals = assignment.find('=');
        if (equals == Text::npos) throw Refusal("--set takes NAME=VALUE");
        config::set("global", assignment.substr(0, equals), assignment.substr(equals + 1));
    }
    if (!options["--set"].empty()) return 0;
    Json defaults = store::folder_defaults(fs::current_path());
    for (auto &[name, text] : defaults.items()) setenv(config::variable(name).c_str(), text.get<Text>().c_str(), 0);
    Chat chat(options["--profile"], options["--bot"]);
    if (Text path = options["--flow"]; !path.empty()) {
        std::ostringstream text;
        text << std::ifstream(path).rdbuf();
        Json flow = Json::parse(text.str(), nullptr, false);
        if (flow.is_discarded()) throw Refusal(path + ": not a readable JSON file");
        std::cout << store::dumps(plexer::run_flow(flow)) << "\n";
        return 0;
    }
    struct sigaction on_interrupt = {}; // without SA_RESTART, so that Ctrl-C ends a read
    on_interrupt.sa_handler = [](int) { interrupted = true; };
    sigaction(SIGINT, &on_interrupt, nullptr);
    if (options["--continue"]) {
        Json turn = session::load_turn(chat.profile, chat.context);
        if (!turn["open"]) std::cout << "nothing to continue\n";
        else if (chat.answer(turn) == INTERRUPTED) return INTERRUPTED;
    }
    if (Text message = options.value("message", ""); !message.empty()) return chat.answer(new_turn(message));
    chat.converse();
    return 0;
}

int main(const std::vector<Text> &words) {
    std::cout << std::unitbuf;
    Json options = parse_options(words);
    try {
        if (options["--debug"]) store::start_debug(options["--debug-format"]);
        return start(options);
    } catch (const Refusal &refusal) {
        std::cerr << "assistant: " << refusal.what() << "\n";
    } catch (const std::exception &error) {
        if (options["--debug"]) throw; // on to the handler that logs it
        std::cerr << "assistant: unexpected error: " << error.what() << "\n";
    }
    return 1;
}
} // namespace repl
