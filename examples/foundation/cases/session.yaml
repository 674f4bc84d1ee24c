defaults:
  env: {ASSISTANT_HOST_COMMAND: "sed 's/^/you said: /'"}

cases:
  - id: session.context
    doc: The nearest shell names the context, whatever the processes on the way are called.
    symbols: ["function:session.first_match", "function:session.ancestors", "function:session.shell_context"]
    env: {TZ: JST-9}
    files: &proc
      proc/stat: "cpu  1 2 3\nbtime 1700000000\nprocesses 9\n"
      proc/sys/kernel/random/boot_id: "0a1b2c3d-1111-2222-3333-444455556666\n"
      proc/50/stat: "50 (a) S 9 (é sh) S 40 50 30 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 900000 7 7\n"
      proc/40/stat: "40 (shred) S 30 40 30 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 800000 7 7\n"
      proc/30/stat: "30 (zsh) S 20 30 30 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 12399 7 7\n"
      proc/20/stat: "20 (bash) S 1 20 20 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 500 7 7\n"
      proc/1/stat: "1 (init) S 0 1 1 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 1 7 7\n"
      proc/60/stat: "60 (cron) S 1 60 60 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 700 7 7\n"
      proc/70/stat: "70 (cut short) S 1\n"
    steps:
      - {call: session.ancestors, args: [proc, 50]}
      - {call: session.shell_context, args: [proc, 50]}
      - {call: session.shell_context, args: [proc, 30]}
      - {call: session.shell_context, args: [proc, 20]}
      - {call: session.shell_context, args: [proc, 60]}  # no shell above it
      - {call: session.shell_context, args: [proc, 70]}
      - {call: session.shell_context, args: [proc, 99]}
      - {call: session.shell_context, args: [proc, 30], files: {proc/sys/kernel/random/boot_id: "none\n"}}
    checks:
      - {kind: sql, sql: "SELECT count(*) FROM shells WHERE context = '20231114-221523-p30-0a1b2c3d'", value: 1}

  - id: session.64-levels
    doc: The shell 164 is the 64th process upwards from 101, and out of reach from 100.
    files: *proc
    steps:
      - shell: |
          mkdir $(seq -f proc/%g 100 164)
          for pid in $(seq 100 164); do
            [ $pid = 164 ] && name=sh || name=make
            echo "$pid ($name) S $((pid + 1)) 1 1 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 ${pid}00" > proc/$pid/stat
          done
      - {call: session.shell_context, args: [proc, 101]}
      - {call: session.shell_context, args: [proc, 100]}

  - id: session.last-1000-shells
    files: *proc
    steps:
      - call: store.sql
        args:
          - >-
            WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 999)
            INSERT INTO shells(context, chain, seen) SELECT 'old' || i, 'sh', '' FROM n
          - []
      - {call: session.shell_context, args: [proc, 30]}
      - {call: session.shell_context, args: [proc, 20]}
    checks: [{kind: sql, sql: SELECT count(*) FROM shells, value: 1000}]

  - id: session.inherited-id-pins-nothing
    symbols: ["function:session.export_context"]
    files: *proc
    env: {ASSISTANT_SESSION: 20200101-000000-p7-deadbeef}
    call: session.export_context
    args: [proc, 50]

  - id: session.pinned-word
    steps:
      - {stdin: /ctx, env: {ASSISTANT_SESSION: Sixty-four_characters-456789012345678901234567890123456789012345}}
      - {stdin: /ctx, env: {ASSISTANT_SESSION: Sixty-five_characters-4567890123456789012345678901234567890123456}}
      - {stdin: /ctx, env: {ASSISTANT_SESSION: ../up}}

  - id: session.profile-files
    symbols:
      ["function:session.profile_file", "function:session.write_file", "function:session.read_file",
       "function:session.spoken", "function:session.save", "function:session.load", "function:session.save_turn",
       "function:session.load_turn", "function:session.register_prompt", "function:session.profiles",
       "function:session.bots"]
    steps:
      - {call: session.profiles}
      - {call: session.save, args: [work, "", one, [{role: system, content: obey}, {role: user, content: "thé ☕"}]]}
      - {call: session.save, args: [work, poet, one, [{role: assistant, content: "a\nb"}]]}
      - {call: session.save, args: [../work, "", one, []]}
      - {call: session.save, args: [work, a/b, one, []]}
      - {call: session.load, args: [work, "", one]}
      - {call: session.load, args: [work, poet, one]}
      - {call: session.load, args: [work, "", two]}
      - {call: session.save_turn, args: [work, one, {open: true, goal: rhyme, steps: 2, tools: [cat, cat]}]}
      - {call: session.load_turn, args: [work, one]}
      - {call: session.load_turn, args: [work, two]}
      - {call: session.register_prompt, args: [work, "", Be brief.]}
      - {call: session.register_prompt, args: [play, "", Be merry.]}
      - {call: session.register_prompt, args: [work, poet, Rhyme.]}
      - {call: session.register_prompt, args: [work, critic, Frown.]}
      - {call: store.put, args: [bots, {name: editor, prompt: Cut.}]}
      - {call: session.profiles}
      - {call: session.bots, args: [work]}
      - {call: session.bots, args: [play]}

  - id: session.damaged-files
    home_files:
      assistant/profiles/work.session.cut.json: '[{"role":'
      assistant/profiles/work.session.shape.json: '{"role":"user"}'
      assistant/profiles/work.session.mixed.json: '[7,{"role":"system"},{"role":"user","content":"kept"}]'
      assistant/profiles/work.turn.mixed.json: '{"open":"yes","goal":"kept","steps":1.5,"tools":null}'
    steps:
      - {call: session.load, args: [work, "", cut]}
      - {call: session.load, args: [work, "", shape]}
      - {call: session.load, args: [work, "", mixed]}
      - {call: session.load_turn, args: [work, mixed]}

  - id: session.newest-20
    doc: Each profile and bot has its own twenty, and age decides, not the name.
    symbols: ["function:session.write_newest"]
    steps:
      - shell: |
          mkdir -p "$ASSISTANT_HOME/profiles" && cd "$ASSISTANT_HOME/profiles"
          for n in $(seq 10 29); do
            touch -d @$((1000 - n)) work.session.$n.json work.bot.poet.session.$n.json work.turn.$n.json
          done
      - {call: session.save, args: [work, "", new, []]}
      - {call: session.save, args: [work, poet, "29", []]}
      - {call: session.save_turn, args: [work, new, {}]}

  # The cases from here on meet real shells. Each script goes on after its last `subject`: a shell may replace itself
  # with its last command, and the context would then come from whatever started likewise.
  - id: session.restart-in-one-shell
    env: &unpinned {ASSISTANT_SESSION: null}
    shell: |
      subject first
      TMUX_PANE=%7 subject second
      echo /ctx | env subject
      ASSISTANT_HOST_COMMAND='echo $ASSISTANT_SESSION' subject third | grep -c -e "-p$$-"
    checks: [{kind: stdout_regex, pattern: 4 messages}, {kind: exit}]
    normalize: &real-shells
      - on: [stdout, paths, files, databases]
        pattern: '\d{8}-\d{6}-p\d+-[0-9a-f]{8}'
        replace: <CONTEXT>
        numbered: true
        why: each run has new shells, with their own pids and start times
      - on: [databases]
        pattern: '\[\d+\] < .*'
        replace: "[<PID>] < <PARENTS>"
        why: above the shell is whatever started likewise; the fake /proc proves the chain

  - id: session.restart-in-two-shells
    env: {<<: *unpinned, TMUX_PANE: "%1"}
    steps:
      - shell: subject first; echo /ctx | subject; exit
      - shell: echo /ctx | subject; exit
    checks: [{kind: stdout_regex, pattern: 0 messages}, {kind: sql, sql: SELECT count(*) FROM shells, value: 2}]
    normalize: *real-shells

  - id: session.pinned-in-two-shells
    env: {ASSISTANT_SESSION: shared}
    steps:
      - shell: subject first; exit
      - shell: echo /ctx | subject; exit
    checks: [{kind: stdout_regex, pattern: 2 messages}]

  - id: session.tmux-panes
    env: *unpinned
    shell: |
      private() { tmux -S "$TMPDIR/tmux" -f /dev/null "$@"; }
      in_pane() { private send-keys -t "$1" "$2 >> log; tmux wait-for -S $3" Enter; private wait-for "$3"; }
      private new-session -d /bin/sh -i \; split-window /bin/sh -i
      in_pane %0 'subject first' asked
      in_pane %1 'echo /ctx | subject' fresh
      in_pane %0 'echo /ctx | subject' resumed
      private kill-server
      cat log; rm log
    checks: [{kind: stdout_regex, pattern: '(?s)0 messages.*2 messages'}]
    normalize: *real-shells
