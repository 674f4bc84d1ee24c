cases:
  - {id: damped, argv: [101, 0.3]}
  - {id: undamped, argv: [51, 0]}
  - {id: even-count, argv: [100, 0.3]}
