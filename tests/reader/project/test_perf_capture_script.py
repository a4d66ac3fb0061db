# SPDX-License-Identifier: GPL-2.0
"""scripts/perf-capture, installed by itself, with a perf that stands for a CPU with counters."""

import os
import shutil
import subprocess

import pytest

from perf_traces import PERF_FIXTURES
from running import ROOT

# As perf 6.1 prints them. Its first field is the count.
HAS_IPC = """\
0.61,msec,task-clock,610000,100.00,0.054,CPUs utilized
0,,context-switches,610000,100.00,0.000,/sec
74,,page-faults,610000,100.00,121.311,K/sec
1034412,,cycles,610000,100.00,1.696,GHz
<not counted>,,instructions,0,0.00,,
0,,cache-references,610000,100.00,0.000,/sec
<not supported>,,cache-misses,0,100.00,,
"""
TOPDOWN = "".join(f"1200,,{name},610000,100.00,,\n" for name in (
    "slots", "topdown-retiring", "topdown-bad-spec", "topdown-fe-bound", "topdown-be-bound"))
PERF = f"""#!/bin/bash
case $1,$2 in
stat,*) [[ $4 != *slots* ]] || {{ printf %s "${{TOPDOWN:?}}" >&2; exit; }} ;;&
stat,*) printf %s '{HAS_IPC}' >&2; exit ;;
record,-h) exit 129 ;;
esac
[ -z "$REFUSAL" ] || {{ echo "$REFUSAL" >&2; exit 255; }}
printf '%s\\n' "$@" >arguments
while [ "$1" != -o ]; do shift; done
cp -- '{PERF_FIXTURES}/counters.data' "$2"
exec "${{@:4}}"
"""
READER = """#!/bin/bash
[ "$1" = list ] || exec '{}' "$@"
printf '%s\\n' 'a:begin 1' 'a:allocate 2 send-span' 'a:send 3 send-span' ${{3:+"a:$3 4"}}
"""


@pytest.fixture
def capture(reader, tmp_path):
    folder = tmp_path / "bin"
    folder.mkdir()
    shutil.copy(ROOT / "scripts/perf-capture", folder)
    for name, text in {"perf": PERF, "trace-reader": READER.format(reader.path)}.items():
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)

    def run(*args, status=0, stdin="", **env):
        done = subprocess.run(
            ["perf-capture", *args], cwd=tmp_path, input=stdin, capture_output=True, text=True,
            env={**reader.env, "PATH": f"{folder}:{os.environ['PATH']}", **env})
        assert done.returncode == status, done.stderr
        return done

    return run


def events_of(folder):
    arguments = (folder / "arguments").read_text().splitlines()
    return [value for option, value in zip(arguments, arguments[1:]) if option == "-e"]


def test_list_names_what_is_missing(capture):
    assert [line.split()[0] + ":" + line.split("  ")[-1].strip()
            for line in capture("--list").stdout.splitlines()] == [
        "sw:available", "ipc:available", "cache:missing: cache-references cache-misses",
        "topdown:missing: slots topdown-retiring topdown-bad-spec topdown-fe-bound"
        " topdown-be-bound"]


def test_it_records_the_readers_events_and_prints_timelines(capture, tmp_path):
    printed = capture("--group", "nfs", "-o", "-odd name", "--duration", "0").stdout
    assert events_of(tmp_path) == ["a:begin", "a:allocate", "a:send", "a:nfs"]
    assert printed.count(" READ nfsv3 ") == 12 and "send span" not in printed


def test_bundles_make_one_pinned_group_with_the_send_spans_events(capture, tmp_path):
    printed = capture("--bundle", "ipc,sw", "--bundle", "ipc", "--slower-than", "60s",
                      "true").stdout
    assert events_of(tmp_path) == [
        "a:begin",
        "{context-switches/period=1/,cycles,instructions,task-clock,page-faults,"
        "tracepoint/config=2,period=1,name='a:allocate'/,"
        "tracepoint/config=3,period=1,name='a:send'/}:SD"]
    assert "send span: counted" in printed and " READ nfsv3 " not in printed


def test_the_slots_lead_a_group_with_the_top_down_events(capture, tmp_path):
    capture("--bundle", "ipc,topdown", "true", TOPDOWN=TOPDOWN)
    assert events_of(tmp_path)[-1].startswith(
        "{slots,context-switches/period=1/,cycles,instructions,topdown-retiring,"
        "topdown-bad-spec,topdown-fe-bound,topdown-be-bound,tracepoint/")


def test_the_command_keeps_its_words_input_and_status(capture):
    done = capture("--", "sh", "-c", 'cat; echo "$0"; exit 7', "--list *", status=7, stdin="in ")
    assert done.stdout.startswith("in --list *\n") and " READ " in done.stdout


def test_a_file_is_overwritten_only_by_force(capture, tmp_path):
    (tmp_path / "perf.data").write_text("evidence")
    assert "--force" in capture("true", status=1).stderr
    capture("--force", "--bundle", "cache", "true", status=1)
    assert (tmp_path / "perf.data").read_text() == "evidence"
    capture("--force", "true")
    assert (tmp_path / "perf.data").read_bytes().startswith(b"PERFILE2")


@pytest.mark.parametrize("arguments, status, cause", [
    ("--bundle cache true", 1, "lacks cache-references cache-misses"),
    ("--bundle topdown true", 1, "lacks slots topdown-retiring"),
    ("no-such-program", 1, "no-such-program: command not found"),
    ("--bundle tlb", 2, "there are: sw ipc cache"),
    ("--bundle=", 2, "--bundle cannot be ''"),
    ("--duration soon", 2, "--duration cannot be"),
    ("--duration 1 true", 2, "not both"),
    ("--buffer-size 4", 2, "--buffer-size cannot be"),
    ("--slower-than soon", 2, "--slower-than cannot be"),
    ("-o -", 2, "needs a file"),
    ("--colour", 2, "--colour"),
])
def test_it_refuses_before_recording(capture, tmp_path, arguments, status, cause):
    assert cause in capture(*arguments.split(), status=status).stderr
    assert os.listdir(tmp_path) == ["bin"]


def test_perfs_refusal_is_shown(capture):
    done = capture("true", status=1, REFUSAL="No permission")
    assert done.stderr == "No permission\nperf-capture: perf recorded nothing\n"
