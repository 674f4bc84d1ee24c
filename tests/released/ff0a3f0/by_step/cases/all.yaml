cases:
  - {id: upgrade, steps: [{argv: [write], by: ref}, {argv: [read]}]}
  - {id: rollback, steps: [{argv: [write]}, {argv: [read], by: ref}]}
  - {id: seeded, steps: [{argv: [write], by: port}, {argv: [read]}]}
