# SPDX-License-Identifier: GPL-2.0
"""The man pages agree with --help, and their examples on files work.

tests/guest/test_install.py runs the examples that need root.
"""

import re
import subprocess

import pytest

import help_text
import man_pages
from running import FIXTURES, ROOT

CAPTURES = {"trace.dat": "server-restart.dat", "client.dat": "explain/threads.dat",
            "server.dat": "explain/threads-server.dat"}

# What each example must show of the fault that its capture was recorded with.
EXPECTED = {
    "--slower-than": r"WRITE .* xid 0xba488694",
    "--xid": r"xprt_op_send",
    "explain trace.dat": r"^reconnect ",
    "explain client.dat": r"server_threads ",
    "stats": r"^WRITE +192\.0\.2\.1",
    "events": r"xprt_conn_reconnect",
    "html": r"<h2[^>]*>Findings",
}


def documented_options(page):
    """Each long option of a page, with its letter, its value's name and its whole entry."""
    found = {}
    for entry in man_pages.entries(page, "OPTIONS"):
        if match := re.match(r"(?:(-\w), )?(--[\w-]+)(?: ([A-Z=]+|\w+\|\S+))?\s", entry):
            found[match[2]] = (match[1] or "", match[3] or "", entry)
    return found


def spellings(options):
    return {name: (letter, value) for name, (letter, value, _) in options.items()}


def test_commands_are_those_of_help():
    entries = man_pages.entries("trace-reader", "COMMANDS")
    assert {entry.split()[0] for entry in entries} == help_text.commands()
    assert help_text.commands() <= set(
        re.findall(r"\w+", man_pages.section("trace-reader", "SYNOPSIS")))


def test_options_are_those_of_help():
    assert spellings(documented_options("trace-reader")) == spellings(help_text.options())


@pytest.mark.parametrize("script", ["perf-capture", "record-nodes"])
def test_a_script_has_the_options_of_its_help(script):
    text = subprocess.check_output([ROOT / "scripts" / script, "--help"], text=True)
    assert spellings(documented_options(f"xprt-trace-{script}")) == spellings(
        help_text.options_in(text))


def test_each_choice_is_under_its_option():
    assert {"op", "server"} < help_text.choices("--group")
    assert [(name, choice) for name, (_, _, entry) in documented_options("trace-reader").items()
            for choice in help_text.choices(name)
            if name != "--where" and not re.search(rf"\b{choice}\b", entry)] == []


def test_every_phase_is_defined(reader):
    heading = reader.run("--format", "csv", FIXTURES / "example.dat").stdout.splitlines()[0]
    phases = re.findall(r"(\w+)_ns", heading.partition("total_ns")[2].partition("seen_ns")[0])
    assert "rtt" in phases
    entries = man_pages.entries("trace-reader", "PHASES")
    assert set(phases) <= {entry.split()[0] for entry in entries}


def test_exit_statuses_are_those_of_help():
    told = help_text.run("--help").stdout.partition("Exit status")[2]
    entries = man_pages.entries("trace-reader", "EXIT STATUS")
    assert [entry[0] for entry in entries if entry[0].isdigit()] == re.findall(r"\b\d\b", told)


@pytest.mark.parametrize("key", EXPECTED)
def test_example(reader, tmp_path, key):
    (example,) = [line for line in man_pages.examples("trace-reader", "$") if key in line]
    for name, fixture in CAPTURES.items():
        (tmp_path / name).symlink_to(FIXTURES / fixture)
    (tmp_path / "trace-reader").symlink_to(reader.path.resolve())
    done = subprocess.run(example, shell=True, cwd=tmp_path, capture_output=True, text=True,
                          env={**reader.env, "PATH": f"{tmp_path}:{reader.env['PATH']}"})
    assert done.returncode == 0, done.stderr
    written = re.search(r" -o (\S+)", example)
    output = (tmp_path / written[1]).read_text() if written else done.stdout
    assert re.search(EXPECTED[key], output, re.MULTILINE), output


def test_every_example_on_files_is_run():
    assert [line for line in man_pages.examples("trace-reader", "$")
            if not any(key in line for key in EXPECTED)] == []
