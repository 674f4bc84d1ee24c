// Drives the terminal multiplexer around the assistant.
#pragma once
#include "common.hpp"

namespace plexer {
// The result of each step. Nothing runs unless all are valid, and a question without an answer ends the flow.
Json run_flow(const Json &flow);
}
