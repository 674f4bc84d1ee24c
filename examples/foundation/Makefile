CXXFLAGS = -std=c++17 -Wall -Wextra -Wno-psabi
HEADERS = $(wildcard port/*.hpp)
PARTS = $(filter-out port/main.cpp port/probe.cpp,$(wildcard port/*.cpp))

all: build/assistant build/probe

build/assistant: build/parts.o build/main.o
	$(CXX) -o $@ $^ -lsqlite3

build/probe: build/parts.o build/probe.o
	$(CXX) -o $@ $^ -lsqlite3

# The parts are compiled as one, since most of the time goes into the JSON library, which each of them uses.
build/parts.o: $(PARTS) $(HEADERS) | build
	$(CXX) $(CXXFLAGS) $(addprefix -include ,$(PARTS)) -x c++ -c -o $@ /dev/null

build/%.o: port/%.cpp $(HEADERS) | build
	$(CXX) $(CXXFLAGS) -c -o $@ $<

build:
	mkdir build
