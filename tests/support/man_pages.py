# SPDX-License-Identifier: GPL-2.0
"""The man pages as a user sees them."""

import functools
import re
import subprocess
from pathlib import Path

PAGES = Path(__file__).resolve().parents[2] / "packaging" / "man"


@functools.cache
def render(name):
    """A page as plain text. Any warning from groff is a failure."""
    done = subprocess.run(["groff", "-man", "-ww", "-Tutf8", "-P-cbou", PAGES / f"{name}.1"],
                          capture_output=True, encoding="utf-8", check=True)
    assert done.stderr == ""
    return done.stdout


def section(name, title):
    return re.search(rf"^{title}\n(.*?)^\S", render(name), re.MULTILINE | re.DOTALL)[1]


def entries(name, title):
    """A section's text, cut at each line that starts at the left margin."""
    return re.findall(r"^ {7}(\S.*\n(?:(?: {8}.*)?\n)*)", section(name, title), re.MULTILINE)


def examples(name, prompt):
    """The commands after a prompt: "$" for those on files, "#" for those that need root."""
    return re.findall(rf"^ +{re.escape(prompt)} ((?:.*\\\n)*.*)$", section(name, "EXAMPLES"),
                      re.MULTILINE)
