cases:
  - {id: config.backends, call: config.backends, symbols: [function:config.backends]}

  - id: config.seed
    doc: Seeding again leaves what the user has set.
    symbols: [function:config.seed]
    steps:
      - {call: config.get, args: [system_prompt, default, ""]}
      - {call: config.seed}
      - {call: config.set, args: [global, model, mine]}
      - {call: config.seed}

  - id: config.types
    symbols: [function:config.parse, function:config.entry]
    steps:
      - {call: config.parse, args: [backend, ollama]}
      - {call: config.parse, args: [backend, hosted]}
      - {call: config.parse, args: [max_tokens, "999999"]}
      - {call: config.parse, args: [max_tokens, "1000000"]}
      - {call: config.parse, args: [max_tokens, "0"]}
      - {call: config.parse, args: [model, "llama3.2:1b"]}
      - {call: config.parse, args: [model, ""]}
      - {call: config.parse, args: [stream, "true"]}
      - {call: config.parse, args: [stream, "false"]}
      - {call: config.parse, args: [stream, "yes"]}
      - {call: config.parse, args: [system_prompt, "Two\nlines, é"]}
      - {call: config.parse, args: [temperature, "2"]}
      - {call: config.parse, args: [temperature, "0.125"]}
      - {call: config.parse, args: [temperature, "2.001"]}
      - {call: config.parse, args: [colour, red]}

  - id: config.scopes
    symbols: [function:config.set, function:config.get, function:config.text_of]
    steps:
      - {call: config.set, args: [global, max_tokens, "1"]}
      - {call: config.set, args: ["profile:work", max_tokens, "2"]}
      - {call: config.set, args: ["bot:poet", max_tokens, "3"]}
      - {call: config.set, args: ["bot:poet", max_tokens, many]}
      - {call: config.set, args: ["bot:", max_tokens, "4"]}
      - {call: config.set, args: ["team:red", max_tokens, "4"]}
      - {call: config.get, args: [max_tokens, default, ""]}
      - {call: config.get, args: [max_tokens, work, critic]}
      - {call: config.get, args: [max_tokens, work, poet]}
      - {call: config.get, args: [colour, work, ""]}

  - id: config.environment
    doc: The user's variable wins. One that the program exported itself does not.
    symbols: [function:config.export_env, function:config.overridden, function:config.variable]
    env: {ASSISTANT_MODEL: mine}
    steps:
      - {call: config.set, args: ["bot:poet", model, theirs]}
      - {call: config.set, args: ["bot:poet", temperature, "1.5"]}
      - {call: config.export_env, args: [default, ""]}
      - {call: config.get, args: [model, default, poet]}
      - {call: config.get, args: [temperature, default, poet]}
      - {call: config.export_env, args: [default, poet]}

  - id: config.bad-environment
    env: {ASSISTANT_STREAM: maybe}
    steps:
      - {call: config.get, args: [stream, default, ""]}
      - {call: config.export_env, args: [default, ""]}
