# SPDX-License-Identifier: GPL-2.0
"""The reader's commands, options and choices, as its --help and its parser give them."""

import functools
import re

from running import Reader

OPTION = re.compile(r"^ +(?:(-\w), )?(--[\w-]+)(?: ([A-Z=]+|\w+\|\S+))? *(.*(?:\n {30}.*)*)$",
                    re.MULTILINE)
USAGE_STATUS = 2


@functools.cache
def run(*args):
    return Reader().run(*args, status=None)


def commands():
    return set(re.findall(r"^  trace-reader ([a-z]+)", run("--help").stdout, re.MULTILINE))


def options_in(text):
    """Each long option in a help text, with its letter, its value's name and its help."""
    return {name: (letter, value, rest) for letter, name, value, rest in OPTION.findall(text)}


def options(command=""):
    """The options that --help lists. Without a command that is all of them."""
    return options_in(run(*command.split(), "--help").stdout)


def applies(command, *args):
    """Whether a command takes an option."""
    return run(*command.split(), *args, "--check-options").status == 0


def choices(option):
    """The words of an option's help that it accepts, unless it accepts any word."""
    def accepts(value):
        return run(option, value, "--help").status != USAGE_STATUS

    _, value, text = options()[option]
    if not value or accepts("nonsense"):
        return set()
    words = re.findall(r"(?<![\w-])[a-z_]{2,}=?", text.rpartition(";")[2])
    if value == "NAME=GLOB":
        words = [word.rstrip("=") + "=" for word in words]
    return {word for word in words if accepts(word + "1s" * word.endswith("="))}
