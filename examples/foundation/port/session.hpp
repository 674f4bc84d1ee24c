// Conversations, each keyed by the shell that the assistant was started from.
#pragma once
#include "common.hpp"

namespace session {
inline const Json NO_TURN = {{"open", false}, {"goal", ""}, {"steps", 0}, {"tools", Json::array()}, {"updated", ""}};

Text valid_utf8(const Text &bytes);
Text export_context(const Text &proc, int pid);
Text profile_file(const Text &profile, const Text &bot, const Text &kind);
void save(const Text &profile, const Text &bot, const Text &context, const Json &messages);
Json load(const Text &profile, const Text &bot, const Text &context);
void save_turn(const Text &profile, const Text &context, Json turn);
Json load_turn(const Text &profile, const Text &context);
void register_prompt(const Text &profile, const Text &bot, const Text &prompt);
Json profiles();
Json bots(const Text &profile);
} // namespace session
