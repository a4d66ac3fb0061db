# SPDX-License-Identifier: GPL-2.0
"""Captures that perf recorded, against what perf script printed for them."""

import gzip
import re
import shutil

import pytest

from perf_traces import PERF_FIXTURES, spans

LINE = re.compile(r" *(.+?) +(\d+) \[(\d+)\] +(\d+)\.(\d{9}): +(?:(\w+):(\w+): )?(.*)")
READS = {"plain": 7, "pipe": 7, "zstd": 40, "threads": 7, "mixed": 7}


def path_of(name):
    return PERF_FIXTURES / ("threads.data/data" if name == "threads" else f"{name}.data")


def transcript(name):
    """(comm, pid, cpu, time, system, name, text); other samples and losses have no name."""
    with gzip.open(PERF_FIXTURES / f"{name}.txt.gz", "rt") as lines:
        found = [LINE.match(line).groups() for line in lines]
    return [(comm, int(pid), int(cpu), int(seconds + ns), *rest)
            for comm, pid, cpu, seconds, ns, *rest in found]


def reads(result):
    return [request for request in result.requests if request["proc"] == "READ"]


@pytest.mark.parametrize("name", [*READS, "lossy"])
def test_events_are_those_of_perf_script(reader, name):
    result = reader.json("events", path_of(name))
    base, events = int(result.header["base_ns"]), result.of("event")
    expected = [line for line in transcript(name) if line[5]]
    assert [(e["comm"], e["pid"], e["cpu"], base + e["ts_ns"], e["system"], e["name"])
            for e in events] == [line[:6] for line in expected]

    compared = 0
    for event, line in zip(events, expected):
        for key, text in re.findall(r"\b(task_id|xid|bytes|status|\w+_ns|proc)=(\S+)", line[6]):
            value = event["fields"][key]
            assert value == (text if isinstance(value, str) else int(text, 0)), line
            compared += 1
    assert compared > len(events)


@pytest.mark.parametrize("name", READS)
def test_every_read_is_a_complete_request(reader, name):
    result = reader.json(path_of(name))
    assert [(r["state"], r["comm"]) for r in reads(result)] == [("complete", "dd")] * READS[name]
    assert result.header["clock"] == ("mono" if name == "plain" else "perf")
    assert result.header["kernel"].startswith("6.12.")
    assert result.stderr == ""


@pytest.mark.parametrize("name", ["plain", "pipe", "zstd", "lossy"])
def test_standard_input_gives_the_same(reader, name):
    assert reader.json("-", stdin=path_of(name).read_bytes()).raw == reader.json(path_of(name)).raw


def test_pipe_mode_needs_no_temporary_file(reader, tmp_path):
    result = reader.json("-", stdin=path_of("pipe").read_bytes(),
                         env={"TMPDIR": str(tmp_path / "missing")})
    assert len(reads(result)) == 7


def test_loss_runs_from_its_cpus_last_event_and_counts_once(reader):
    expected, last = [], {}
    for _, _, cpu, ts, _, name, text in transcript("lossy"):
        if name:
            last[cpu] = ts
        else:
            expected.append((cpu, last[cpu], ts, int(text.split()[-1])))
    result = reader.json(path_of("lossy"))
    assert expected and sorted(spans(result)) == sorted(expected)
    assert result.summary["lost"] == sum(loss[3] for loss in expected)


def test_killed_recorders_file_says_how_to_supply_formats(reader):
    result = reader.json(path_of("killed"), status=1)
    assert result.raw == b""
    assert re.fullmatch(r".*data: offset \d+: .*did not finish.*--formats.*\n", result.stderr)


@pytest.mark.parametrize("formats", ["killed.formats", "plain.data", "pipe.data"])
def test_killed_recorders_file_reads_with_formats(reader, formats):
    """What perf had not yet copied out of its 16 KiB rings is gone."""
    result = reader.json("--formats", PERF_FIXTURES / formats, path_of("killed"), status=1)
    assert 40 < len(reads(result)) <= 60
    assert reads(result)[0]["state"] == "complete"
    assert [loss[2:] for loss in spans(result)] == [(None, None)]
    assert result.stderr.count("\n") == 1 and "did not finish" in result.stderr


def test_directory_without_one_part_is_damaged(reader, tmp_path):
    copy = shutil.copytree(PERF_FIXTURES / "threads.data", tmp_path / "copy")
    (copy / "data.0").unlink()
    result = reader.json("events", copy / "data", status=1)
    assert "data.0" in result.stderr and spans(result)
    assert len(result.of("event")) == sum(line[2] == 1 for line in transcript("threads"))


def test_directorys_header_alone_says_what_is_missing(reader, tmp_path):
    assert "data.0" in reader.run(shutil.copy(path_of("threads"), tmp_path), status=1).stderr
