CXXFLAGS = -std=c++17 -Wall -Wextra -Wno-psabi -Ibuild
PARTS = $(patsubst port/%.cpp,build/%.o,$(filter-out port/main.cpp port/probe.cpp,$(wildcard port/*.cpp)))

all: build/assistant build/probe

build/assistant: build/main.o $(PARTS)
	$(CXX) -o $@ $^ -lsqlite3

build/probe: build/probe.o $(PARTS)
	$(CXX) -o $@ $^ -lsqlite3

build/%.o: port/%.cpp $(wildcard port/*.hpp) build/common.hpp.gch
	$(CXX) $(CXXFLAGS) -include common.hpp -Iport -c -o $@ $<

# Parsing the JSON library once halves the build.
build/common.hpp.gch: port/common.hpp
	mkdir -p build
	$(CXX) $(CXXFLAGS) -x c++-header -o $@ $<
