// Typed settings. The environment wins over the bot, the bot over the profile, and that over the global scope.
#pragma once
#include "common.hpp"

namespace config {

Json backends();
Json parse(const Text &name, const Text &text);
void seed();
void set(const Text &scope, const Text &name, const Text &text);
Text variable(const Text &name);
Json get(const Text &name, const Text &profile, const Text &bot);
// Puts every setting into the environment, for the host command, and returns those variables.
Json export_env(const Text &profile, const Text &bot);

}  // namespace config
