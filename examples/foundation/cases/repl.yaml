defaults:
  env: {ASSISTANT_HOST_COMMAND: "sed 's/^/you said: /'"}

cases:
  - id: repl.help-and-version
    symbols: ["flag:-h", "flag:--help", "flag:--version"]
    steps: [{argv: [-h]}, {argv: [--help]}, {argv: [--version]}]

  - id: repl.one-shot
    symbols: ["function:repl.main", "function:repl.start", "class:Chat", "method:Chat.__init__", "method:Chat.answer"]
    steps:
      - argv: ["thé ☕"]
      - argv: [--, -dash]
      - shell: subject "$(printf 'bad \377 byte')"
      - {argv: [long], env: {ASSISTANT_HOST_COMMAND: seq 2000}}
    checks: [{kind: sql, sql: SELECT count(*) FROM history, value: 8}]

  - id: repl.commands
    symbols: ["method:Chat.converse", "method:Chat.prompt", "method:Chat.command", "method:Chat.switch_to",
              "method:Chat.setting", "method:Chat.save", "command:/help", "command:/quit", "command:/exit",
              "command:/profiles", "command:/profile", "command:/bots", "command:/bot", "command:/ctx",
              "command:/clear"]
    steps:
      - stdin: |
          /help
          hello

            /profile   work
          /profiles
          /bot poet
          a rhyme
          /bot critic
          /bots
          /bot two words
          /bot
          /profile ../up
          /profile
          /ctx
          /nothing
          /quit
          never read
      - stdin: "/clear\r\n/exit\r\nnever read\r\n"
      - {argv: [--continue], stdin: no line ending}

  - id: repl.profile-and-bot
    doc: The host command gets each scope's settings, and none left over from the last.
    symbols: ["flag:--profile", "flag:--bot"]
    env: {ASSISTANT_HOST_COMMAND: 'echo $ASSISTANT_SYSTEM_PROMPT $ASSISTANT_BOT_PROMPT $ASSISTANT_CONVERSATION'}
    steps:
      - {call: config.set, args: ["profile:work", system_prompt, Be brief.]}
      - {call: config.set, args: ["bot:critic", system_prompt, Frown.]}
      - {call: store.put, args: [bots, {name: poet, prompt: Rhyme.}]}
      - {argv: [--profile, work, --bot=poet], stdin: "one\n/bot critic\ntwo\n/bot\nthree\n/profile\nfour\n"}
      - {argv: [--bot, poet, five], env: {ASSISTANT_SYSTEM_PROMPT: Mine.}}
    checks: [{kind: stdout_regex, step: 3, pattern: '(?s)Rhyme.*Frown.*Be brief'}]

  - id: repl.set
    symbols: ["flag:--set"]
    env: {ASSISTANT_HOST_COMMAND: null}
    steps:
      - argv: [hello]
      - argv: [--set, host_command=X=1 rev, --set=system_prompt=Be brief.]
      - argv: [hello]
      - argv: [--set, host_command]
      - argv: [--set, nothing=1]
    checks: [{kind: stdout_regex, step: 2, pattern: olleh}]

  - id: repl.folder-defaults
    env: {ASSISTANT_HOST_COMMAND: null}
    steps:
      - {call: store.put, args: [folders, {folder: /, defaults: {host_command: rev, model: small}}]}
      - argv: [hello]
      - {stdin: hello, env: {ASSISTANT_HOST_COMMAND: cat}}
    checks: [{kind: stdout_regex, step: 1, pattern: olleh}]

  - id: repl.flow
    symbols: ["flag:--flow"]
    files: {flow.json: '[{"op": "list"}]', cut.json: "[{"}
    steps:
      - shell: |
          tmux -S "$TMPDIR/tmux" -f /dev/null new-session -d cat
          TMUX="$TMPDIR/tmux,0,0" TMUX_PANE=%0 subject --flow flow.json
      - argv: [--flow, cut.json]
      - argv: [--flow, missing.json]
    checks: [{kind: exit, step: 0}]

  - id: repl.debug
    symbols: ["flag:--debug", "flag:--debug-format"]
    steps:
      - argv: [--debug, one]
      - argv: [--debug, --debug-format, json, two]

  - id: repl.uncaught-exception-is-logged
    home_files: {assistant/profiles: not a folder}
    steps: [{argv: [hello]}, {argv: [--debug, hello]}]
    compare: {stderr: presence}
    normalize:
      - {on: [databases], pattern: '^\{"message":".*Not a directory.*', replace: <ERROR>, why: each language words it}
    checks: [{kind: sql, sql: SELECT count(*) FROM debug WHERE event = 'uncaught', value: 1}]

  - id: repl.failed-host
    symbols: ["flag:--continue"]
    steps:
      - {stdin: "hello\n/ctx\n", env: {ASSISTANT_HOST_COMMAND: "echo half; exit 3"}}
      - {argv: [--continue], env: {ASSISTANT_HOST_COMMAND: exit 1}}
      - argv: [--continue, and more]
      - argv: [--continue]
    checks: [{kind: stdout_regex, step: 2, pattern: "you said: hello"}]

  - id: repl.terminal
    doc: Ctrl-C gives a new prompt, and in mid-turn keeps the turn for --continue.
    mode: pty
    env: {ASSISTANT_HOST_COMMAND: "echo thinking >&2; exec sleep 600"}
    steps:
      - keys: [wait: "> ", key: ctrl-c, wait: "> ", line: a hard one, wait: 'thinking\r\n', key: ctrl-c, wait: "> ",
               key: ctrl-d]
      - {argv: [--continue], keys: [wait: 'thinking\r\n', key: ctrl-c]}
      - argv: [--continue]
        env: {ASSISTANT_HOST_COMMAND: rev}
        keys: [wait: "> ", line: an easy one, wait: "> ", line: /exit]
    checks: [{kind: exit, step: 1, value: 130}, {kind: stdout_regex, pattern: eno drah a}]
    normalize: [{on: [stdout], pattern: '\^C', replace: "", why: the terminal's echo races with the program's output}]

  - id: repl.varying-reply
    doc: A model never answers the same way twice, so each side is held to checks instead.
    env: {ASSISTANT_HOST_COMMAND: "echo my number is $(od -An -N2 -tu2 /dev/urandom)"}
    argv: [pick a number]
    sampled: true
    attempts: 2
    min_pass: 2
    checks:
      - {kind: exit}
      - {kind: stdout_regex, pattern: '^my number is \d+$'}
      - {kind: sql, sql: SELECT count(*) FROM history, value: 2}

  - id: repl.bare-slash
    doc: The one intended difference, pinned in likewise.known.yaml.
    stdin: "/\n"
    compare: {stderr: presence}  # a traceback changes with Python's version and with each edit, so checks hold it
    checks:
      - {kind: stderr_regex, side: ref, pattern: '(?s)\ATraceback.*\nValueError: '}
      - {kind: stderr_regex, side: port, pattern: '\Aassistant: a command follows the /: /help lists them$'}

  - id: repl.passphrase
    doc: without a seal a passphrase would protect nothing, so the program does not start
    symbols: ["function:store.unlock"]
    env: {ASSISTANT_PASSPHRASE: open sesame}
    checks: [{kind: exit, value: 1}]
