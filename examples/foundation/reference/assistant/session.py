"""Conversations, each keyed by the shell that the assistant was started from."""

import os
import re
import time
from pathlib import Path

from . import store

SHELLS = ("sh", "ash", "bash", "csh", "dash", "fish", "ksh", "mksh", "nu", "pwsh", "tcsh", "zsh")
MAX_LEVELS = 64
MAX_KEPT = 20
NO_TURN = {"open": False, "goal": "", "steps": 0, "tools": [], "updated": ""}


def first_match(path, pattern):
    """The groups of the pattern in a file. A process can vanish at any time, so a missing file has none."""
    try:
        found = re.search(pattern, Path(path).read_text(errors="replace"))
    except OSError:
        return []
    return list(found.groups()) if found else []


def ancestors(proc, pid):
    """A process and its parents, nearest first."""
    chain = []
    while len(chain) < MAX_LEVELS:
        # A name may hold spaces and brackets, so it runs to the last bracket.
        stat = first_match(f"{proc}/{pid}/stat", r"\(([\s\S]*)\) \S (\d+)(?: \S+){17} (\d+)")
        if not stat:
            break
        chain.append({"pid": pid, "name": stat[0], "ticks": int(stat[2])})
        pid = int(stat[1])
    return chain


def shell_context(proc, pid):
    """Names and records the nearest shell from `pid` upwards. Without one, `pid` stands in for it."""
    chain = ancestors(proc, pid)
    shell = next((it for it in chain if it["name"] in SHELLS), chain[0] if chain else None)
    booted = first_match(f"{proc}/stat", r"btime (\d+)")
    boot_id = first_match(f"{proc}/sys/kernel/random/boot_id", r"^([0-9a-f]{8})")
    if not (shell and booted and boot_id):
        raise store.Refusal("cannot identify the shell: set ASSISTANT_SESSION to a word")
    started = time.gmtime(int(booted[0]) + shell["ticks"] // os.sysconf("SC_CLK_TCK"))
    context = f"{time.strftime('%Y%m%d-%H%M%S', started)}-p{shell['pid']}-{boot_id[0]}"
    parents = " < ".join(f"{it['name']}[{it['pid']}]" for it in ancestors(proc, shell["pid"]))
    store.put("shells", {"context": context, "chain": parents, "seen": store.now()})
    return context


def export_context(proc, pid):
    context = os.environ.get("ASSISTANT_SESSION", "")
    # A whole id was inherited from an assistant in another shell, and pins nothing.
    if not context or re.fullmatch(r"[0-9]{8}-[0-9]{6}-p[0-9]+-[0-9a-f]{8}", context):
        context = shell_context(proc, pid)
    elif not re.fullmatch(store.NAME, context):
        raise store.Refusal("ASSISTANT_SESSION must be a word of at most 64 letters, digits, _ and -")
    os.environ["ASSISTANT_SESSION"] = context
    return context


def profile_file(profile, bot, kind):
    store.check_name(profile)
    if bot:
        store.check_name(bot)
    owner = f"{profile}.bot.{bot}" if bot else profile
    return f"{store.home()}/profiles/{owner}.{kind}.json"


def write_file(path, value):
    store.write_atomic(path, store.dumps(value) + "\n")


def read_file(path, empty):
    value = store.read_json(path, empty)
    return value if type(value) is type(empty) else empty


def write_newest(profile, bot, kind, context, value):
    """Writes a context's file, and deletes the oldest of its kind."""
    path = Path(profile_file(profile, bot, f"{kind}.{context}"))
    write_file(str(path), value)
    pattern = Path(profile_file(profile, bot, f"{kind}.*")).name
    others = sorted((it.stat().st_mtime_ns, it) for it in path.parent.glob(pattern) if it != path)
    for _, old in others[: 1 - MAX_KEPT]:
        old.unlink(missing_ok=True)


def spoken(messages):
    """Leaves out system messages, so that a changed prompt reaches old conversations too."""
    return [it for it in messages if isinstance(it, dict) and it.get("role") != "system"]


def save(profile, bot, context, messages):
    write_newest(profile, bot, "session", context, spoken(messages))


def load(profile, bot, context):
    return spoken(read_file(profile_file(profile, bot, f"session.{context}"), []))


def save_turn(profile, context, turn):
    write_newest(profile, "", "turn", context, {**turn, "updated": store.now()})


def load_turn(profile, context):
    saved = read_file(profile_file(profile, "", f"turn.{context}"), {})
    return {key: saved[key] if type(saved.get(key)) is type(empty) else empty for key, empty in NO_TURN.items()}


def register_prompt(profile, bot, prompt):
    """Notes a profile's system prompt in a file of its own, and a bot's prompt in the profile's registry."""
    path = profile_file(profile, "", "bots" if bot else "system")
    write_file(path, {**read_file(path, {}), bot or "prompt": prompt})


def profiles():
    return sorted(it.name.removesuffix(".system.json") for it in Path(store.home(), "profiles").glob("*.system.json"))


def bots(profile):
    shared = [name for (name,) in store.sql("SELECT name FROM bots", [])]
    return sorted({*shared, *read_file(profile_file(profile, "", "bots"), {})})
