cases:
  - id: die
    doc: the output is random, so each side is held to checks instead of to the other
    argv: [-i, 1-6, -n, 1]
    sampled: true
    attempts: 5
    min_pass: 5
    checks:
      - {kind: exit, value: 0}
      - {kind: stdout_regex, pattern: '\A[1-6]\n\Z'}

  - id: order-changes
    doc: a fair shuffle may leave 1 first, so one good attempt of five is enough
    argv: [-i, 1-1000]
    sampled: true
    attempts: 5
    checks:
      - {kind: stdout_regex, pattern: '\A(?!1$)\d+$'}

  - id: nothing-is-lost
    doc: where only the order is random, an ordinary case proves more
    stdin: "a\nb\nb\nc\n"
    compare: {stdout: unordered}

  - id: repeat
    argv: [-r, -n, 3, -e, heads, tails]
    sampled: true
    checks:
      - {kind: stdout_regex, pattern: '\A((heads|tails)\n){3}\Z'}
    expected_fail: busybox has no -r
