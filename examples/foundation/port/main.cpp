#include "repl.hpp"

int main(int argc, char **argv) { return repl::main({argv + 1, argv + argc}); }
