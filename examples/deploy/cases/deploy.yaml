defaults:
  argv: [staging]
  stubs:
    git: [{when: ^rev-parse, stdout: "4f2a9c1\n"}]
    docker: []
    kubectl: [{when: apply -f -, stdin: true}]
    sleep: []

cases:
  - id: release

  - id: uncommitted-changes
    stubs:
      git: [{when: ^status, stdout: " M cart.py\n"}]

  - id: push-fails-once
    stubs:
      docker: [{when: ^push, times: 1, stderr: "connection reset\n", exit: 1}]

  - id: push-keeps-failing
    stubs:
      docker: [{when: ^push, stderr: "connection reset\n", exit: 1}]

  - id: note-with-a-price
    argv: [production, shipping is now $5]
