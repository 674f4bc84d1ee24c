# After each case, likewise compares every table, the full-text index, the schema and every file.
cases:
  - id: store.history
    symbols: [function:store.home, function:store.vault, function:store.sql, function:store.put, function:store.columns,
              function:store.rows, function:store.add_history, function:store.search]
    steps:
      - {call: store.add_history, args: [one, user, "Where is the café?"]}
      - {call: store.add_history, args: [one, assistant, 'The café is "near", NOT far from the other café']}
      - {call: store.add_history, args: [two, user, "Where is the café?"]}
      - {call: store.add_history, args: [two, user, forget this]}
      - {call: store.sql, args: ["DELETE FROM history WHERE id = ?", [4]]}
      - {call: store.search, args: [CAFE, 10]}
      - {call: store.search, args: [café  where, 1]}
      - {call: store.search, args: ['"near NOT far*', 10]}
      - {call: store.search, args: [forget, 10]}
      - {call: store.search, args: ["", 10]}
      - {call: store.rows, args: [history]}
      - {call: store.sql, args: [PRAGMA user_version, []]}
      - {call: store.sql, args: ["SELECT ?, ?, ?, ?, ?", [1, 1.5, null, true, {b: [é], a: 1}]]}

  - {id: store.default-home, env: {ASSISTANT_HOME: null}, call: store.add_input, args: [hello]}

  - id: store.migrates
    doc: A vault of version 1 gains the newer tables, and its history becomes searchable.
    steps:
      - shell: |
          mkdir "$ASSISTANT_HOME" && python3 -c 'import sqlite3, sys
          sqlite3.connect(sys.argv[1]).executescript(sys.stdin.read())' "$ASSISTANT_HOME/vault.db"
        stdin: |
          CREATE TABLE history(id INTEGER PRIMARY KEY, role, text, created DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')));
          INSERT INTO history(role, text) VALUES ('user', 'an old note');
          PRAGMA user_version = 1;
      - {call: store.add_history, args: [one, user, a new note]}
      - {call: store.search, args: [note, 10]}
      - {call: store.sql, args: [PRAGMA user_version, []]}
    checks: [{kind: sql, sql: "SELECT count(*) FROM history_fts('note')", value: 2}]

  - id: store.newer-vault
    steps:
      - {call: store.sql, args: [PRAGMA user_version = 3, []], by: ref}
      - {call: store.rows, args: [history]}
    checks: [{kind: exit, value: 1}]

  - id: store.not-a-vault
    home_files: {assistant/vault.db: "a shopping list\n"}
    call: store.rows
    args: [history]

  - id: store.tags
    symbols: [function:store.normalize_tag, function:store.tag, function:store.tagged]
    steps:
      - {call: store.tag, args: [b, "#Bug Reports"]}
      - {call: store.tag, args: [a, " bug__report\n"]}
      - {call: store.tag, args: [a, bug-reports]}
      - {call: store.tag, args: [a, "# -"]}
      - {call: store.tagged, args: [BUG REPORT]}
      - {call: store.tagged, args: [other]}
      - {call: store.normalize_tag, args: [Libraries]}
      - {call: store.normalize_tag, args: [caches]}
      - {call: store.normalize_tag, args: [branches]}
      - {call: store.normalize_tag, args: [statuses]}
      - {call: store.normalize_tag, args: [status]}
      - {call: store.normalize_tag, args: [class]}
      - {call: store.normalize_tag, args: [ties]}
      - {call: store.normalize_tag, args: [os]}
      - {call: store.normalize_tag, args: [Éclairs]}

  - id: store.links
    symbols: [function:store.linked]
    steps:
      - {call: store.put, args: [links, {source: a, target: b, relation: cites}]}
      - {call: store.put, args: [links, {source: b, target: c, relation: cites}]}
      - {call: store.put, args: [links, {source: c, target: a, relation: answers}]}
      - {call: store.put, args: [links, {source: d, target: c, relation: cites}]}
      - {call: store.linked, args: [a, 1]}
      - {call: store.linked, args: [a, 5]}
      - {call: store.linked, args: [alone, 2]}

  - id: store.plain-tables
    symbols: [function:store.check_name, class:store.Refusal]
    steps:
      - {call: store.put, args: [schedules, {name: daily, cron: 0 9 * * *, prompt: Plan my day}]}
      - {call: store.put, args: [schedules, {name: every day}]}
      - {call: store.put, args: [bots, {name: poet, prompt: Rhyme.}]}
      - {call: store.put, args: [bots, {name: poet, prompt: Do not rhyme.}]}
      - {call: store.put, args: [bots, {name: a.b}]}
      - {call: store.put, args: [bots, {prompt: nameless}]}
      - {call: store.put, args: [bots, {name: poet, colour: red}]}
      - {call: store.put, args: [files, {name: notes.txt, content: milk}]}
      - {call: store.put, args: [files, {name: ../notes.txt, content: milk}]}
      - {call: store.put, args: [mcp_servers, {name: -x, command: serve}]}
      - {call: store.rows, args: [bots]}
      - {call: store.rows, args: [robots]}
      - {call: store.check_name, args: [a123456789b123456789c123456789d123456789e123456789f123456789g123]}
      - {call: store.check_name, args: [a123456789b123456789c123456789d123456789e123456789f123456789g1234]}
      - {call: store.check_name, args: ["poet\n"]}
      - {call: store.check_name, args: [é]}

  - id: store.folder-defaults
    symbols: [function:store.folder_defaults]
    steps:
      - {call: store.put, args: [folders, {folder: /src/app, defaults: {model: near}}]}
      - {call: store.put, args: [folders, {folder: /, defaults: {model: far, stream: "true"}}]}
      - {call: store.put, args: [folders, {folder: src, defaults: {}}]}
      - {call: store.folder_defaults, args: [/src/app]}
      - {call: store.folder_defaults, args: [/src/app/docs]}
      - {call: store.folder_defaults, args: [/src/apple]}

  - id: store.row-caps
    doc: Each table starts one row short of its cap, and gets two more.
    symbols: [function:store.add_input]
    steps:
      - {call: store.sql, args: ["CREATE TEMP TABLE n AS WITH RECURSIVE n(i) AS
          (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 20000) SELECT i FROM n", []]}
      - {call: store.sql, args: ["INSERT INTO events SELECT i, '', '' FROM n WHERE i < 10000", []]}
      - {call: store.put, args: [events, {kind: fits, detail: {a: 1}}]}
      - {call: store.put, args: [events, {kind: pushes one out}]}
      - {call: store.sql, args: ["INSERT INTO inputs SELECT i FROM n WHERE i < 1000", []]}
      - {call: store.add_input, args: [fits]}
      - {call: store.add_input, args: [pushes one out]}
      - {call: store.sql, args: ["INSERT INTO shells SELECT i, '', '' FROM n WHERE i < 1000", []]}
      - {call: store.put, args: [shells, {context: fits}]}
      - {call: store.put, args: [shells, {context: pushes one out}]}
      - {call: store.sql, args: ["INSERT INTO debug SELECT i, '', '' FROM n WHERE i < 20000", []]}
      - {call: store.put, args: [debug, {event: fits}]}
      - {call: store.put, args: [debug, {event: pushes one out}]}
      - {call: store.sql, args: ["INSERT INTO mcp_servers SELECT 's' || i, '' FROM n WHERE i < 32", []]}
      - {call: store.put, args: [mcp_servers, {name: fits, command: serve}]}
      - {call: store.put, args: [mcp_servers, {name: refused, command: serve}]}
      - {call: store.put, args: [mcp_servers, {name: s1, command: replaced}]}
      - {call: store.sql, args: ["INSERT INTO folders SELECT '/' || i, '{}' FROM n WHERE i < 512", []]}
      - {call: store.put, args: [folders, {folder: /fits, defaults: {}}]}
      - {call: store.put, args: [folders, {folder: /refused, defaults: {}}]}
      # Only the ends of the long logs are worth comparing row by row.
      - {call: store.sql, args: ["SELECT (SELECT count(*) FROM events), (SELECT count(*) FROM debug)", []]}
      - {call: store.sql, args: ["DELETE FROM events WHERE kind BETWEEN 5 AND 9995", []]}
      - {call: store.sql, args: ["DELETE FROM debug WHERE event BETWEEN 5 AND 19995", []]}

  - id: store.length-caps
    doc: Lengths count characters, so the texts are made of one that takes two bytes.
    steps:
      - shell: for n in 50000 50001; do printf "\"%0${n}d\"" 0 | sed s/0/é/g > $n.json; done
      - {call: store.read_json, args: [50000.json, null], keep: longest}
      - {call: store.read_json, args: [50001.json, null], keep: too_long}
      - {call: store.put, args: [files, {name: fits, content: {$ref: longest}}]}
      - {call: store.put, args: [files, {name: refused, content: {$ref: too_long}}]}
      - {call: store.put, args: [audit, {action: cut, entry: {$ref: longest}}]}
      - {call: store.put, args: [audit, {action: whole, entry: short}]}
      - {call: store.add_input, args: [{$ref: longest}]}
    checks:
      - {kind: sql, sql: SELECT sum(length(content)) FROM files, value: 50000}
      - {kind: sql, sql: SELECT max(length(entry)) FROM audit, value: 20000}
      - {kind: sql, sql: SELECT length(line) FROM inputs, value: 4000}

  - id: store.records-and-spills
    symbols: [function:store.add_record, function:store.new_id, function:store.spill]
    steps:
      - shell: for n in 6000 6001; do printf "\"%0${n}d\"" 0 | sed s/0/é/g > $n.json; done
      - {call: store.read_json, args: [6000.json, null], keep: longest}
      - {call: store.read_json, args: [6001.json, null], keep: too_long}
      - {call: store.add_record, args: [six chunks, {$ref: longest}]}
      - {call: store.add_record, args: [seven chunks, {$ref: too_long}]}
      - {call: store.add_record, args: [no chunks, ""]}
      - {call: store.spill, args: [{$ref: longest}]}
      - {call: store.spill, args: [{$ref: too_long}]}
    checks: [{kind: sql, sql: SELECT count(*) FROM chunks, value: 13}]

  - id: store.json-files
    symbols: [function:store.write_atomic, function:store.read_json, function:store.dumps]
    files: {cut.json: '{"a": [1,', empty.json: "", nan.json: NaN, half.json: '"\ud800"', latin.json: {base64: Iuki},
            marked.json: "\uFEFF[1]\r\n"}
    steps:
      - {call: store.write_atomic, args: [new/folder/a.json, old]}
      - {call: store.write_atomic, args: [new/folder/a.json, '{"é": [1, null]}']}
      - {call: store.read_json, args: [new/folder/a.json, fallback]}
      - {call: store.read_json, args: [marked.json, fallback]}
      - {call: store.read_json, args: [missing.json, fallback]}
      - {call: store.read_json, args: [cut.json, fallback]}
      - {call: store.read_json, args: [empty.json, fallback]}
      - {call: store.read_json, args: [nan.json, fallback]}
      - {call: store.read_json, args: [half.json, fallback]}
      - {call: store.read_json, args: [latin.json, fallback]}
      - {call: store.dumps, args: [{z: "é\n\t\x01\"😀", a: [1, 0.5, true, null, {}]}]}

  - id: store.seal
    symbols: [class:store.Seal, method:Seal.open, method:Seal.wrap, method:Seal.unwrap, function:store.check_seal,
              function:store.unlock, function:store.set_secret, function:store.get_secret]
    steps:
      - {call: store.unlock, args: [""]}
      - {call: store.unlock, args: [open sesame]}
      - {call: store.set_secret, args: [api_key, tulip]}
      - {call: store.set_secret, args: [api key, tulip]}
      - {call: store.get_secret, args: [api_key]}
      - {call: store.get_secret, args: [other]}
      - {call: store.rows, args: [meta]}
      - {call: store.put, args: [meta, {name: seal, value: keyring}]}
      - {call: store.unlock, args: [""]}
      - {call: store.get_secret, args: [api_key]}
      - {call: store.set_secret, args: [api_key, rose]}

  - id: store.debug
    symbols: [function:store.start_debug, function:store.debug, function:store.now]
    steps:
      - shell: printf '"%08191d"' 0 | sed s/0/é/g > 16384.json; sed 's/"/"x/' 16384.json > 16385.json
      - {call: store.read_json, args: [16384.json, null], keep: longest}
      - {call: store.read_json, args: [16385.json, null], keep: too_long}
      - {call: store.debug, args: [before the start, {}]}
      - {call: store.start_debug, args: [xml]}
      - {call: store.start_debug, args: [text]}
      - {call: store.debug, args: [turn, {b: é, a: 1}]}
      - {call: store.start_debug, args: [json]}
      - {call: store.debug, args: [fits, {$ref: longest}]}
      - {call: store.debug, args: [dropped, {$ref: too_long}]}

  - id: store.uncaught
    doc: An error that nothing catches ends in the debug log. Only Python has a traceback to print.
    symbols: [function:store.log_uncaught]
    steps:
      - call: store.sql
        args: ["CREATE TRIGGER broken BEFORE INSERT ON inputs BEGIN SELECT raise(ABORT, 'out of ink'); END", []]
      - {argv: [--debug], stdin: "hello\n"}
    env: {ASSISTANT_SESSION: pinned}
    compare: {stderr: presence}
    checks:
      - {kind: exit, value: 1}
      - {kind: stderr_regex, pattern: 'uncaught \{"message":"out of ink"\}'}

  - id: store.reads-the-reference
    steps:
      - {by: ref, call: store.add_history, args: [one, user, naïve question]}
      - {by: ref, call: store.tag, args: [one, Questions]}
      - {by: ref, call: store.set_secret, args: [api_key, tulip]}
      - {by: ref, call: config.set, args: ["bot:poet", temperature, "1.5"]}
      - {call: store.add_history, args: [one, assistant, a naive answer]}
      - {call: store.search, args: [naive, 10]}
      - {call: store.tagged, args: [question]}
      - {call: store.get_secret, args: [api_key]}
      - {call: config.get, args: [temperature, default, poet]}

  - id: store.reads-the-port
    steps:
      - {by: port, call: store.add_history, args: [one, user, naïve question]}
      - {by: port, call: store.tag, args: [one, Questions]}
      - {by: port, call: store.set_secret, args: [api_key, tulip]}
      - {by: port, call: config.set, args: ["bot:poet", temperature, "1.5"]}
      - {call: store.add_history, args: [one, assistant, a naive answer]}
      - {call: store.search, args: [naive, 10]}
      - {call: store.tagged, args: [question]}
      - {call: store.get_secret, args: [api_key]}
      - {call: config.get, args: [temperature, default, poet]}
