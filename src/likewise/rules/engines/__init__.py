"""What can decide an event: rulesets, Python functions, Cedar policies and probes."""
