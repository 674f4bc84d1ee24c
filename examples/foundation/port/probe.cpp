// Answers likewise's calls: a request a line on stdin, and a reply a line to LIKEWISE_REPLY.
#include "common.hpp"

static Json answer(const Json &request) {
    auto function = exposed.find(request["call"]);
    if (function == exposed.end()) return {{"fault", "no such function"}};
    try {
        if (!request["kwargs"].empty()) throw BadCall();
        return {{"value", function->second(request["args"])}};
    } catch (const Refusal &refusal) {
        return {{"error", {{"type", "Refusal"}, {"message", refusal.what()}}}};
    } catch (const BadCall &) {
        return {{"fault", "the arguments do not fit"}};
    }
}

int main() {
    std::ofstream replies(env("LIKEWISE_REPLY"));
    for (Text line; std::getline(std::cin, line);) {
        Json reply = answer(Json::parse(line));
        std::cout.flush();
        replies << reply.dump() << std::endl;
    }
}
