// The command line, and the loop that reads a line and answers it.
#pragma once
#include "common.hpp"

namespace repl {
int main(const std::vector<Text> &words);
}
