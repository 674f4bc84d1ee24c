"""The pytest plugin. Every pytest run loads it, so without `--likewise` it imports nothing of likewise."""

import sys

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("likewise")
    group.addoption("--likewise", action="store_true", help="collect each case of likewise.toml as a test")
    group.addoption("--likewise-config", metavar="FILE", help="the config, if it is not in this folder or above it")
    group.addoption("--likewise-replay", action="store_true", help="use recordings in place of the reference")
    group.addoption("--likewise-no-sampled", action="store_true", help="skip sampled cases")


def pytest_configure(config: pytest.Config) -> None:
    option = config.option
    asked = option.likewise or option.likewise_config or option.likewise_replay or option.likewise_no_sampled
    if asked and not option.help:
        if sys.platform == "win32":
            from likewise import _NEEDS_WSL

            raise pytest.UsageError(_NEEDS_WSL)
        from likewise.pytest_plugin import Plugin

        config.pluginmanager.register(Plugin(config), "likewise-cases")
