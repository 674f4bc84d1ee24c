"""Typed settings. The environment wins over the bot, the bot over the profile, and that over the global scope."""

import os
import re

from . import store

BACKENDS = {"host": ["default"], "llama-cpp": ["local"], "ollama": ["llama3.2", "qwen2.5"]}
SYSTEM_PROMPT = "You are an assistant in a terminal. Be brief, and say when you are unsure."
# name: (type, default, the pattern of its values or "" for any, that pattern in words)
CATALOG = {
    "backend": ("text", "host", "|".join(BACKENDS), "one of " + ", ".join(BACKENDS)),
    "host_command": ("text", "", "", ""),
    "max_tokens": ("integer", "4096", "[1-9][0-9]{0,5}", "from 1 to 999999"),
    "model": ("text", "default", "[A-Za-z0-9_.:/-]{1,128}", "a model's name"),
    "stream": ("boolean", "false", "true|false", "true or false"),
    "system_prompt": ("text", SYSTEM_PROMPT, "", ""),
    "temperature": ("number", "0.7", r"[01](\.[0-9]{1,3})?|2(\.0{1,3})?", "from 0 to 2, with at most 3 decimals"),
}
TYPES = {"text": str, "integer": int, "number": float, "boolean": "true".__eq__}
exported = {}  # what this process put into the environment, which is therefore no override


def backends():
    return BACKENDS


def entry(name):
    if name not in CATALOG:
        raise store.Refusal(f"no such setting: {name}")
    return CATALOG[name]


def parse(name, text):
    kind, _, pattern, wanted = entry(name)
    if pattern and not re.fullmatch(pattern, text):
        raise store.Refusal(f"{name} must be {wanted}, not {store.dumps(text)}")
    return TYPES[kind](text)


def seed():
    defaults = {name: default for name, (_, default, _, _) in CATALOG.items()}
    store.sql("INSERT OR IGNORE INTO settings SELECT 'global', key, value FROM json_each(?)", [defaults])


def set(scope, name, text):
    if not re.fullmatch(f"global|(profile|bot):{store.NAME}", scope):
        raise store.Refusal(f"no such scope: {scope}")
    parse(name, text)
    store.put("settings", {"scope": scope, "name": name, "value": text})


def variable(name):
    return f"ASSISTANT_{name.upper()}"


def overridden(name):
    return os.environ.get(variable(name)) not in (None, exported.get(name))


def text_of(name, profile, bot):
    _, default, _, _ = entry(name)
    if overridden(name):
        return os.environ[variable(name)]
    for scope in (f"bot:{bot}", f"profile:{profile}", "global"):
        for [text] in store.sql("SELECT value FROM settings WHERE scope = ? AND name = ?", [scope, name]):
            return text
    return default


def get(name, profile, bot):
    return parse(name, text_of(name, profile, bot))


def export_env(profile, bot):
    """Puts every setting into the environment, for the host command, and returns those variables."""
    for name in CATALOG:
        text = text_of(name, profile, bot)
        parse(name, text)
        if not overridden(name):
            os.environ[variable(name)] = exported[name] = text
    return {variable(name): os.environ[variable(name)] for name in CATALOG}
