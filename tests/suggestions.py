"""Finding options in a message that the command does not have."""

import re

import typer

from mlccompiler.cli import app, register_commands

register_commands()
COMMANDS = typer.main.get_command(app).commands
OPTION = re.compile(r"(?<![\w-])(?:--[a-z][a-z-]+|-o\b)")


def options_of(command):
    return {flag for parameter in COMMANDS[command].params for flag in parameter.opts} | {"--help"}


def unknown_options(text, command):
    """Find the options in a message that `command` lacks, or the one named earlier in the same sentence."""
    unknown, current = set(), command
    for named, flag in re.findall(rf"mlcc ({'|'.join(COMMANDS)})\b|({OPTION.pattern})|\.\s|\n", text):
        current = named or (current if flag else command)
        unknown |= {flag} - options_of(current) - {""}
    return unknown
