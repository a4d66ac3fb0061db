# SPDX-License-Identifier: GPL-2.0
"""What scripts rely on stays: commands, options, fields, their types, and the headers' numbers."""

import json
import re
import subprocess

import pytest

from promises import LISTS, check_promises
from running import FIXTURES, ROOT
from stats_support import lossy_trace

EXAMPLE = FIXTURES / "example.dat"
JOINED = [FIXTURES / "join/rdma-6.12.dat", FIXTURES / "join/rdma-6.12-server.dat"]
ALL_KEYS = "proc,xprt,peer,comm,file,status"

CHOICES = {"--group": "op conn rpc rdma nfs server app wait all", "--source": "ftrace perf bpf",
           "--format": "text json csv perfetto html prometheus", "--by": ALL_KEYS.replace(",", " "),
           "--duration": "0 1ns 1us 1.5ms 1s 1m 1min 1h 1d", "--buffer-size": "64K 16M 1G 16MiB",
           "--trigger": "slow=1s stall=1s disconnect error"}

# Members whose values are words from a fixed set.
WORDS = {"state", "side", "transport", "close_cause", "kind", "phase", "missing[]", "pattern",
         "basis", "failed_at", "schema"}
TYPES = {bool: "boolean", int: "number", float: "number", str: "string", dict: "object",
         list: "array"}


def members(path, value):
    if value is None:
        return
    yield f"{path} {TYPES[type(value)]}"
    if path.rpartition(".")[2] in WORDS and not isinstance(value, (dict, list)):
        yield f"{path} = {value}"
    if isinstance(value, list):
        for item in value:
            yield from members(f"{path}[]", item)
    elif isinstance(value, dict) and not path.endswith(".fields"):
        for key, item in value.items():
            yield from members(f"{path}.{key}", item)


def json_runs(save):
    yield ["events", save(lossy_trace()[0], clock="counter")]
    yield ["explain", save(lossy_trace()[0])]
    yield ["stats", "--by", "file", FIXTURES / "both-v4.dat"]
    for name in ("both-v4", "lifecycle", "lossy", "inject", "server-restart-tcp", "removal-6.12",
                 "task-restart", "explain/blackout", "explain/credits", "explain/slots"):
        yield [FIXTURES / f"{name}.dat"]
    yield ["stats", FIXTURES / "perf/counters.data"]
    yield ["-v", EXAMPLE]
    yield ["events", EXAMPLE]
    for paths in JOINED, JOINED[1:]:
        yield paths
        yield ["stats", "--by", ALL_KEYS, "--interval", "10s", *paths]
    for path in sorted((FIXTURES / "explain").glob("*.json")):
        yield ["explain", *sorted(path.parent.glob(f"{path.stem}*.dat"))]
    for name in "lossy", "server-restart", "removal-6.12", "explain/freeze-server":
        yield ["explain", FIXTURES / f"{name}.dat"]
    faults = [FIXTURES / f"faults/all-{role}.dat" for role in ("client", "server")]
    for command in [], ["explain"], ["stats"]:
        yield [*command, *faults]
    yield ["stats", "--of", "calls", faults[0]]
    yield ["diff", FIXTURES / "both-v3.dat", FIXTURES / "delay.dat"]
    yield ["explain", "--group", "op,conn", FIXTURES / "explain/delay.dat"]


def test_json(reader, save):
    check_promises("json", {line for arguments in json_runs(save)
                            for record in map(json.loads, reader.json(*arguments).raw.splitlines())
                            for line in members(record["type"], record)})


def test_csv(reader):
    def columns(name, *arguments):
        text = reader.run(*arguments, "--format", "csv", EXAMPLE).stdout
        return [f"{name} {column}" for column in text.splitlines()[0].split(",")]

    check_promises("csv", columns("timelines") + columns("stats", "stats", "--by", ALL_KEYS))


def test_metrics(reader):
    text = "".join(reader.run("stats", "--format", "prometheus", FIXTURES / f"{name}.dat").stdout
                   for name in ("server-restart", "lossy"))
    labels = [f"{name} label {label}" for name, pairs in re.findall(r"^(\w+)\{(.*)\}", text, re.M)
              for label in re.findall(r'(\w+)="', pairs)]
    check_promises("metrics", re.findall(r"^# TYPE (.*)", text, re.M) + labels)


def options(command, usage):
    rows = re.findall(r"^  (?:(-\w),|   ) (--[\w-]+)( [A-Z]+\b| \w+\|)?", usage, re.M)
    return [f"{command} {name}{' VALUE' * bool(value)}" for *names, value in rows
            for name in names if name]


def test_commands_and_options(reader):
    offered = []
    for command in ["", *re.findall(r"^  trace-reader ([a-z-]+)", reader.run("-h").stdout, re.M)]:
        offered += options(f"trace-reader {command}".strip(),
                           reader.run(*command.split(), "-h").stdout)
    for script in "perf-capture", "record-nodes":
        offered += options(script, subprocess.check_output([ROOT / "scripts" / script, "-h"],
                                                           text=True))
    check_promises("commands", offered)


@pytest.mark.parametrize("option", CHOICES)
def test_the_values_of_options(reader, option):
    for value in CHOICES[option].split():
        reader.run(option, value, "--help")
    reader.run(option, "no-such-value", "--help", status=2)


@pytest.mark.parametrize("command", ["", "events", "stats", "explain"])
def test_exit_statuses(reader, save, command):
    faulty = FIXTURES / "server-restart.dat"
    reader.run(*command.split(), faulty, status=0)
    reader.run(*command.split(), FIXTURES / "lossy.dat", status=0)
    reader.run(*command.split(), "--comm", "nobody", faulty, status=0)
    reader.run(*command.split(), save(faulty.read_bytes()[:-5000]), status=1)
    reader.run(*command.split(), FIXTURES / "no-such-file", status=1)
    reader.run(*command.split(), "--no-such-option", faulty, status=2)


def test_the_numbers_in_the_header():
    text = (ROOT / "include/xprt_trace.h").read_text()
    pairs = re.findall(r"\b(XPRT_TRACE_\w+)\s+(?:= |\()(-?\d+)", text)
    check_promises("header", [f"{name} {value}" for name, value in pairs])


def test_the_manual_has_every_json_member_and_word():
    manual = " ".join(path.read_text() for path in (ROOT / "docs").rglob("*.md"))
    named = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", manual))))
    words = {word for line in (LISTS / "json.txt").read_text().splitlines()
             for word in re.findall(r"[a-z]\w*", line if " = " in line else line.split()[0])}
    assert words - named == set()
