// What every part uses, and the table through which cases call the port's functions.
#ifndef ASSISTANT_COMMON
#define ASSISTANT_COMMON

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <functional>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>
#include <regex>
#include <sstream>
#include <string>
#include <vector>

using Json = nlohmann::json;
using Text = std::string;
namespace fs = std::filesystem;

struct Refusal : std::runtime_error {
    using std::runtime_error::runtime_error;
};

inline Text env(const Text &name, const Text &fallback = "") {
    const char *value = std::getenv(name.c_str());
    return value ? value : fallback;
}

struct BadCall {};
inline std::map<Text, std::function<Json(const Json &)>> exposed;

template <class Result, class... Args, size_t... At>
Json call_with(Result (*function)(Args...), const Json &args, std::index_sequence<At...>) {
    if (args.size() != sizeof...(Args)) throw BadCall();
    if constexpr (std::is_void_v<Result>)
        return function(args[At].template get<std::decay_t<Args>>()...), nullptr;
    else
        return function(args[At].template get<std::decay_t<Args>>()...);
}

template <class Result, class... Args> bool expose(const Text &name, Result (*function)(Args...)) {
    exposed[name] = [function](const Json &args) { return call_with(function, args, std::index_sequence_for<Args...>()); };
    return true;
}

// After EXPOSE(store, search), a case can `call: store.search`.
#define EXPOSE(part, function) static const bool exposed_##function = expose(#part "." #function, part::function)

#endif
