# No case says what to expect: whatever bash does is the answer.
cases:
  # Both shells agree on these.
  - id: arithmetic
    argv: [-c, 'echo $((7 * 6)) $((1 << 10))']

  - id: parameters
    argv: [-c, 'echo "${1%.*} ${2:-none} $#"', script, report.tar.gz]

  - id: read-lines
    argv: [-c, 'while read -r name count; do echo "$count $name"; done']
    stdin: "apples 3\npears 5\n"

  - id: append-across-steps
    files: {log.txt: "first\n"}
    steps:
      - argv: [-c, 'echo second >> log.txt']
      - shell: subject -c 'cat log.txt' | tail -n 1

  # A mask hides what changes on every run. `numbered` still checks that both ids are one and the same.
  - id: process-id
    argv: [-c, 'echo "pid $$"; (echo "pid $$")']
    normalize:
      - {on: [stdout], pattern: 'pid \d+', replace: "<PID>", numbered: true, why: each process has its own id}

  # A declared difference does not fail the run, until it goes away.
  - id: arrays
    argv: [-c, 'fruit=(apple pear); echo "${fruit[1]}"']
    expected_fail: dash has no arrays

  # These differ, and likewise shows how.
  - id: echo-escapes
    doc: dash's echo interprets backslashes
    argv: [-c, 'echo "C:\temp"']

  - id: missing-command
    doc: the exit status agrees but the message does not
    argv: [-c, no-such-command, script]

  - id: failed-cd
    doc: nothing is printed, and only the exit status differs
    argv: [-c, 'cd nowhere 2>/dev/null']

  - id: brace-expansion
    doc: both succeed in silence, and leave different files
    argv: [-c, 'touch page{1,2}.txt']
