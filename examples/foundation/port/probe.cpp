// Answers likewise's calls: a request a line on stdin, and a reply a line to LIKEWISE_REPLY.
#include <utility>

#include "common.hpp"

static std::map<Text, Json> kept;

static Json with_kept(Json value) {
    if (value.contains("$ref")) return kept.at(value["$ref"]);
    if (value.is_structured())
        for (Json &part : value) part = with_kept(part);
    return value;
}

static Json answer(const Json &request) {
    auto function = exposed.find(request["call"]);
    if (function == exposed.end()) return {{"fault", "no such function"}};
    try {
        if (!request["kwargs"].empty()) throw BadCall();
        Json value = function->second(with_kept(request["args"]));
        if (Json name = request.value("keep", Json()); name.is_string()) kept[name] = std::exchange(value, nullptr);
        return {{"value", value}};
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
