"""The command line, and the loop that reads a line and answers it."""

import argparse
import json
import os
import re
import subprocess
import sys
from pathlib import Path

from . import config, plexer, session, store

VERSION = "assistant 1.0"
INTERRUPTED = 130
USAGE = """\
usage: assistant [OPTION]... [MESSAGE]

Answers MESSAGE, or without one starts a conversation.

options:
  --profile NAME         use this profile
  --bot NAME             talk to this bot
  --continue             first finish the turn that was interrupted
  --debug                keep a debug log
  --debug-format FORMAT  text or json
  --set NAME=VALUE       store a global setting and exit; may be repeated
  --flow FILE            run a JSON flow of pane operations and exit
  --version              show the version
  -h, --help             show this help
"""
COMMANDS = {
    "/help": "list the commands",
    "/quit": "save and leave",
    "/exit": "save and leave",
    "/profiles": "list the profiles",
    "/profile": "switch to profile NAME, or to the default one",
    "/bots": "list the bots",
    "/bot": "switch to bot NAME, or to none",
    "/ctx": "show the shell context",
    "/clear": "forget this conversation",
}


def build_parser():
    parser = argparse.ArgumentParser(prog="assistant", usage="assistant [OPTION]... [MESSAGE]", allow_abbrev=False)
    parser.format_help = lambda: USAGE  # argparse's own layout varies with Python's version
    parser.add_argument("message", nargs="?", default="")
    parser.add_argument("--profile", default="default")
    parser.add_argument("--bot", default="")
    parser.add_argument("--continue", action="store_true", dest="resume")
    parser.add_argument("--debug", action="store_true")
    parser.add_argument("--debug-format", choices=["text", "json"], default="text")
    parser.add_argument("--set", action="append", default=[])
    parser.add_argument("--flow", default="")
    parser.add_argument("--version", action="version", version=VERSION)
    return parser


class Chat:
    def __init__(self, profile, bot):
        self.context = session.export_context("/proc", os.getppid())
        self.switch_to(profile, bot)

    def switch_to(self, profile, bot):
        self.messages = session.load(profile, bot, self.context)
        self.profile, self.bot = profile, bot
        session.register_prompt(profile, "", config.get("system_prompt", profile, ""))
        [[prompt]] = store.sql("SELECT prompt FROM bots WHERE name = ? AND prompt != ''", [bot]) or [[""]]
        if bot:
            session.register_prompt(profile, bot, prompt)
        config.export_env(profile, bot)
        os.environ["ASSISTANT_BOT_PROMPT"] = prompt
        os.environ["ASSISTANT_CONVERSATION"] = session.profile_file(profile, bot, f"session.{self.context}")

    def setting(self, name):
        return config.get(name, self.profile, self.bot)

    def save(self):
        session.save(self.profile, self.bot, self.context, self.messages)

    def answer(self, turn):
        """The turn stays open on disk until its reply is saved, so that --continue can finish it."""
        host = self.setting("host_command")
        if not host:
            raise store.Refusal("no host command: name one with --set host_command=COMMAND")
        turn = {**turn, "open": True, "steps": turn["steps"] + 1, "tools": [*turn["tools"], host]}
        session.save_turn(self.profile, self.context, turn)
        store.debug("turn", {"goal": turn["goal"], "steps": turn["steps"]})
        try:
            done = subprocess.run(host, shell=True, input=f"{turn['goal']}\n".encode(), stdout=subprocess.PIPE)
        except KeyboardInterrupt:
            print("\ninterrupted: --continue finishes this turn", file=sys.stderr)
            return INTERRUPTED
        if done.returncode:
            raise store.Refusal("the host command failed: --continue tries again")
        reply = done.stdout.decode(errors="replace").strip(" \t\r\n")
        for role, text in (("user", turn["goal"]), ("assistant", reply)):
            self.messages.append({"role": role, "content": text})
            store.add_history(self.context, role, text)
        self.save()
        session.save_turn(self.profile, self.context, {**turn, "open": False})
        print(store.spill(reply))
        return 0

    def command(self, line):
        """Returns whether the conversation goes on."""
        name, *words = re.findall(r"[^ \t]+", line[1:])  # a bare / fails here: see likewise.known.yaml
        argument = " ".join(words)
        if f"/{name}" not in COMMANDS:
            raise store.Refusal(f"unknown command /{name}: /help lists them")
        if name == "help":
            for command, purpose in sorted(COMMANDS.items()):
                print(f"{command:<11}{purpose}")
        elif name in ("profiles", "bots"):
            for it in session.profiles() if name == "profiles" else session.bots(self.profile):
                print("*" if it == (self.profile if name == "profiles" else self.bot) else " ", it)
        elif name == "profile":
            self.switch_to(argument or "default", "")
        elif name == "bot":
            self.switch_to(self.profile, argument)
        elif name == "ctx":
            print(self.context)
        elif name == "clear":
            self.messages = []
            self.save()
            session.save_turn(self.profile, self.context, session.NO_TURN)
        return name not in ("quit", "exit")

    def prompt(self):
        who = f"{self.profile}/{self.bot}" if self.bot else self.profile
        bar = f"[{who} | {self.setting('backend')} {self.setting('model')} | {len(self.messages)} messages]"
        print(f"\033[7m{bar}\033[0m" if sys.stdout.isatty() else bar, end="\n> ", flush=True)
        return sys.stdin.buffer.readline().decode(errors="replace")

    def converse(self):
        print(f"{VERSION}: /help lists the commands")
        while True:
            try:
                if not (typed := self.prompt()):
                    print()
                    break
                if not (line := typed.strip(" \t\r\n")):
                    continue
                store.add_input(line)
                if not line.startswith("/"):
                    self.answer({**session.NO_TURN, "goal": line})
                elif not self.command(line):
                    break
            except KeyboardInterrupt:
                print()
            except store.Refusal as refusal:
                print(f"assistant: {refusal}", file=sys.stderr)
        self.save()


def start(options):
    store.unlock(os.environ.get("ASSISTANT_PASSPHRASE", ""))
    config.seed()
    for assignment in options.set:
        name, equals, text = assignment.partition("=")
        if not equals:
            raise store.Refusal("--set takes NAME=VALUE")
        config.set("global", name, text)
    if options.set:
        return 0
    for name, text in store.folder_defaults(os.getcwd()).items():
        os.environ.setdefault(config.variable(name), text)
    chat = Chat(options.profile, options.bot)
    if options.flow:
        try:
            flow = json.loads(Path(options.flow).read_bytes())
        except (OSError, ValueError):
            raise store.Refusal(f"{options.flow}: not a readable JSON file") from None
        print(store.dumps(plexer.run_flow(flow)))
        return 0
    if options.resume:
        turn = session.load_turn(chat.profile, chat.context)
        if not turn["open"]:
            print("nothing to continue")
        elif chat.answer(turn) == INTERRUPTED:
            return INTERRUPTED
    if options.message:
        return chat.answer({**session.NO_TURN, "goal": os.fsencode(options.message).decode(errors="replace")})
    chat.converse()
    return 0


def main():
    sys.stdout.reconfigure(line_buffering=True)
    options = build_parser().parse_args()
    try:
        if options.debug:
            store.start_debug(options.debug_format)
        return start(options)
    except store.Refusal as refusal:
        print(f"assistant: {refusal}", file=sys.stderr)
        return 1
