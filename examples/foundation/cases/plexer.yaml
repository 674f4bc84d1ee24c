defaults:
  # Every socket is in the sandbox, so no case can reach your own tmux.
  env:
    TMUX: "{tmp}/tmux,0,0"
    TMUX_TMPDIR: "{tmp}"
    ASSISTANT_PLEXER_SOCKET: "{tmp}/native"
    SHELL: /bin/sh
  files: {backend.py: {from: fixtures/backend.py}}

cases:
  - id: plexer.check.defaults
    symbols: ["function:plexer.check_flow", "function:plexer.check_step", "function:plexer.fits"]
    call: plexer.check_flow
    args:
      - - {op: list}
        - {op: close, pane: "%123456789"}
        - {op: split}
        - {op: send, text: ""}
        - {op: capture}
        - {op: ask, kind: text, prompt: Name}
        - {op: ask, kind: message, prompt: Done, timeout: 1}
        - {op: ask, kind: menu, prompt: Pick, options: [a, b, c, d, e, f, g, h, i], timeout: 3600}
    checks: [{kind: exit}]

  - id: plexer.check.refusals
    steps:
      - {call: plexer.check_flow, args: [{op: list}]}
      - {call: plexer.check_flow, args: [[]]}
      - {call: plexer.check_flow, args: [[list]]}
      - {call: plexer.check_flow, args: [[{}]]}
      - {call: plexer.check_flow, args: [[{op: [list]}]]}
      - {call: plexer.check_flow, args: [[{op: list}, {op: zoom}]]}
      - {call: plexer.check_flow, args: [[{op: list, zoom: 1, "é\e": 2, pane: "%0"}]]}
      - {call: plexer.check_flow, args: [[{op: list, "é\e": 2}]]}
      - {call: plexer.check_flow, args: [[{op: list}, {op: close}]]}
      - {call: plexer.check_flow, args: [[{op: split}, {op: send}]]}
      - {call: plexer.check_flow, args: [[{op: split, direction: downward}]]}
      - {call: plexer.check_flow, args: [[{op: split, command: "a\0b"}]]}
      - {call: plexer.check_flow, args: [[{op: split, command: null}]]}
      - {call: plexer.check_flow, args: [[{op: close, pane: "%1234567890"}]]}
      - {call: plexer.check_flow, args: [[{op: close, pane: "%1\n"}]]}
      - {call: plexer.check_flow, args: [[{op: send, pane: "%0", text: a, enter: 1}]]}
      - {call: plexer.check_flow, args: [[{op: ask}]]}
      - {call: plexer.check_flow, args: [[{op: ask, kind: menu, prompt: a}]]}
      - {call: plexer.check_flow, args: [[{op: ask, kind: text, prompt: a, options: [a]}]]}
      - {call: plexer.check_flow, args: [[{op: ask, options: a}]]}
      - {call: plexer.check_flow, args: [[{op: ask, options: [a, 1]}]]}
      - {call: plexer.check_flow, args: [[{op: ask, options: [a, b, c, d, e, f, g, h, i, j]}]]}
      - {call: plexer.check_flow, args: [[{op: ask, timeout: 0}]]}
      - {call: plexer.check_flow, args: [[{op: ask, timeout: 3601}]]}
      - {call: plexer.check_flow, args: [[{op: ask, timeout: 1.0}]]}
      - {call: plexer.check_flow, args: [[{op: ask, timeout: true}]]}

  - id: plexer.check.sizes
    doc: Each limit, then one more. A flow that is valid gets as far as looking for a multiplexer.
    shell: |
      repeat() { yes "$2" | head -n "$1" | tr -d '\n'; }
      split() { printf '{"op":"split","command":"%s"}' "$(repeat "$1" "$2")"; }
      flow() { echo "[$1]" >flow.json; subject --flow flow.json 2>&1; }
      for n in 31 32; do flow "$(repeat $n '{"op":"list"},')$(split 0 x)"; done
      for n in 4000 4001; do flow "$(split $n é)"; done
      for n in 299 300; do flow "$(split 4000 é),$(split 4000 é),$(split $n x)"; done
    checks:
      - kind: stdout_regex
        side: port # the reference is held to it by the comparison
        pattern: 'no multi.*\n.*32 steps\n.*no multi.*\n.*limit\n.*no multi.*\n.*16384 bytes'

  - id: plexer.detect
    doc: Nothing, a plain file, tmux, and then the native backend, which wins.
    symbols: ["function:plexer.detect"]
    files: {replies: ""}
    steps:
      - {call: plexer.detect}
      - {shell: 'touch "$ASSISTANT_PLEXER_SOCKET"'}
      - {call: plexer.run_flow, args: [[{op: list}]]}
      - &start-tmux {shell: 'tmux -S "$TMPDIR/tmux" -f /dev/null new-session -d -x 80 -y 24 cat'}
      - {call: plexer.detect}
      - {shell: 'rm "$ASSISTANT_PLEXER_SOCKET"; python3 -S backend.py'}
      - {call: plexer.detect}

  - id: plexer.tmux.panes
    doc: Text arrives as it is, even if tmux would read it as an option, a key, a format or a command's end.
    symbols: ["function:plexer.run_flow", "function:plexer.tmux_controller", "function:plexer.tmux"]
    steps:
      - *start-tmux
      - call: plexer.run_flow
        args:
          - - {op: split, direction: down, command: 'read -r line; printf "got %s\n" "$line"; cat'}
            - {op: send, text: "-n it's é #{pane_id} $HOME;", enter: false}
            - {op: send, text: Enter, enter: false}
            - {op: send, text: '\;'}
            - {op: split}
            - {op: list}
            - {op: close}
      - shell: until tmux -S "$TMPDIR/tmux" capture-pane -p -t %1 | grep -q '^got.*\\;'; do :; done
      - {call: plexer.run_flow, args: [[{op: capture, pane: "%1"}, {op: list}, {op: close, pane: "%1"}, {op: list}]]}
    checks: [{kind: exit, step: 1}, {kind: exit}]

  - id: plexer.tmux.refusals
    steps:
      - *start-tmux
      - {call: plexer.run_flow, args: [[{op: split}, {op: zoom}]]}
      - {call: plexer.run_flow, args: [[{op: list}]]}
      - {call: plexer.run_flow, args: [[{op: list}, {op: capture, pane: "%9"}]]}
      - {call: plexer.run_flow, args: [[{op: ask, kind: message, prompt: Nobody is attached}]]}

  - &ask
    id: plexer.ask.answered
    doc: A real client is attached to the terminal, and the flow runs beside it.
    symbols: ["function:plexer.ask_in_popup"]
    mode: pty
    env: {COLUMNS: "120"}
    shell: |
      on_server() { tmux -S "$TMPDIR/tmux" -f /dev/null "$@"; }
      on_server new-session -d cat
      { on_server wait-for attached; subject --flow flow.json >results 2>&1; on_server detach-client; } &
      on_server attach \; wait-for -S attached
      on_server list-buffers >buffers
      cat results
    compare: {stdout: false} # tmux redraws when it likes, so the waits prove what was shown
    files:
      flow.json: |
        [{"op": "ask", "kind": "menu", "prompt": "Which\u001b#{tea}?", "options": ["green", "black;"]},
         {"op": "ask", "kind": "text", "prompt": "Your name?"},
         {"op": "ask", "kind": "text", "prompt": "Anything else?"},
         {"op": "ask", "kind": "message", "prompt": "Tea is ready"},
         {"op": "list"}]
    keys:
      - wait: '(?s)Which #\{tea\}\?.*1\) green.*2\) black;.*cancels'
      - line: "2"
      - wait: Your name
      - line: ' Zoë \ "$HOME"; '
      - wait: Anything else
      - key: enter
      - wait: (?s)Tea is ready.*press enter
      - line: thanks
    checks: [{kind: stdout_regex, pattern: '"black;".*" Zoë .*HOME.*; "(.*"answered"){3}.*"pane"'}]

  - <<: *ask
    id: plexer.ask.cancelled.menu
    files: {flow.json: '[{"op": "ask", "kind": "menu", "prompt": "Tea?", "options": ["green"]}, {"op": "list"}]'}
    keys: [{wait: cancels}, {line: "2"}]
    checks: &cancelled [{kind: stdout_regex, pattern: '\[{"status":"cancelled"}\]'}]

  - <<: *ask
    id: plexer.ask.cancelled.text
    files: {flow.json: '[{"op": "ask", "kind": "text", "prompt": "Name?"}, {"op": "list"}]'}
    keys: [{wait: Name}, {key: ctrl-c}]
    checks: *cancelled

  - <<: *ask
    id: plexer.ask.cancelled.message
    files: {flow.json: '[{"op": "ask", "kind": "message", "prompt": "Ready"}, {"op": "list"}]'}
    keys: [{wait: press enter}, {key: ctrl-d}]
    checks: *cancelled

  - <<: *ask
    id: plexer.ask.timed-out
    files: {flow.json: '[{"op": "ask", "kind": "text", "prompt": "Name?", "timeout": 1}, {"op": "list"}]'}
    keys: [{wait: detached}]
    checks: [{kind: stdout_regex, pattern: '\[{"status":"timed out"}\]'}]

  - id: plexer.native.flow
    doc: The file `requests` holds what the backend was sent.
    symbols: ["function:plexer.native_controller"]
    files:
      replies: |
        {"result": [{"pane": "%0", "width": 80, "height": 24, "active": true}]}
        {"result": "%7"}
        {"result": null}
        {"result": "héllo\n"}
        {"result": null}
        {"result": {"status": "answered", "answer": "black"}}
        {"result": null}
        {"result": {"status": "cancelled"}}
    steps:
      - &start-backend {shell: python3 -S backend.py}
      - call: plexer.run_flow
        args:
          - - {op: list}
            - {op: split, command: cat}
            - {op: send, text: "héllo\n"}
            - {op: capture}
            - {op: close, pane: "%0"}
            - {op: ask, kind: menu, prompt: Tea, options: [green, black]}
            - {op: close}
            - {op: ask, kind: text, prompt: Name}
            - {op: list}
    checks: [{kind: exit}]

  - id: plexer.native.faults
    doc: One call for each reply, and a last one when the backend has gone.
    files:
      replies: |
        SILENCE
        {"error": "no room"}
        {"result": 7}
        {"error": 7}
        not JSON
        HANG UP
    steps:
      - *start-backend
      - {call: plexer.run_flow, args: [[{op: ask, kind: message, prompt: Ready, timeout: 1}, {op: list}]]}
      - &split {call: plexer.run_flow, args: [[{op: split}]]}
      - *split
      - *split
      - *split
      - *split
      - *split

  - id: plexer.native.reply-size
    doc: Replies of 1,000,000 bytes and one more.
    steps:
      - shell: printf '%999999s\n%1000000s\n' '{"result":"%1"}' '{"result":"%2"}' >replies
      - *start-backend
      - *split
      - *split
    checks: [{kind: exit, step: 2}, {kind: exit, value: 1}]
