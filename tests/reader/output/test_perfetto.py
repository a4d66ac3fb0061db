# SPDX-License-Identifier: GPL-2.0
"""--format perfetto, read back by the format's rules."""

import os
import random
import subprocess
from collections import Counter

import pytest

import perfetto_model
from running import FIXTURES, truth_of
from stats_support import (HOSTILE_NAMES, add_release, lossy_trace, named_trace,
                           open_ended_trace)
from synth import MS, S, US, Trace
from synth_rpc import Rpc


def tracks_of(reader, *args):
    return perfetto_model.load(reader.run(*args, "--format", "perfetto").raw)


def slices(tracks, kind):
    return [each for name, track in tracks.items() if name.endswith(kind) for each in track]


def phases_of(operation):
    """Checks that they fill it, with nothing nested deeper."""
    edges = [operation.start] + [phase.end for phase in operation.children]
    assert [phase.start for phase in operation.children] + [operation.end] == edges
    spent = Counter()
    for phase in operation.children:
        assert not phase.children
        spent[phase.name] += phase.end - phase.start
    return spent


def test_concurrent_requests_keep_their_own_phases(reader, save):
    rng, trace = random.Random(3), Trace()
    calls = [Rpc(trace, S + i * MS + i, task=i, xid=i + 1, client=i % 2, xprt=i % 2,
                 worker=2000 + i).call(rng.randrange(MS, 40 * MS), backlog=rng.choice((0, 3 * MS)))
             for i in range(300)]
    tracks = tracks_of(reader, save(trace))
    for xprt in (0, 1):
        track = tracks[f"xprt {xprt} 192.0.2.1:20049 requests"]
        for request, call in zip(track, calls[xprt::2], strict=True):
            assert (request.name, request.start, request.end) == ("READ", call.start, call.now)
            assert request.args["xid"] == f"0x{call.xid:08x}"
            assert phases_of(request) == call.spent
        peak = max(sum(other.start <= each.start <= other.end for other in track) for each in track)
        assert len({request.lane for request in track}) == peak


@pytest.mark.parametrize("count, total, transports", [(1500, S, 1), (17000, US, 17000),
                                                      (50, 10 * US, 1)],
                         ids=["more at once than lanes", "more transports than lanes", "touching"])
def test_nesting_holds_at_the_limits(reader, save, count, total, transports):
    trace = Trace()
    for i in range(count):
        add_release(trace, 2 * S + i * 10 * US, total, xprt=i % transports)
    requests = slices(tracks_of(reader, save(trace)), "requests")
    assert [sum(phases_of(request).values()) for request in requests] == [total] * count


@pytest.mark.parametrize("name", ["module-nconnect", "stock-v4", "both-v3"])
def test_every_request_that_the_kernel_counted(reader, name):
    tracks = tracks_of(reader, FIXTURES / f"{name}.dat")
    names = Counter(request.name.split()[0] for request in slices(tracks, "requests"))
    for proc, kernel in truth_of(name)["mountstats"].items():
        assert names[proc] == kernel["ops"]
    assert all(map(phases_of, slices(tracks, "requests")))


def test_a_reconnect_and_its_finding(reader):
    tracks = tracks_of(reader, FIXTURES / "server-restart.dat")
    (track,) = [slices for name, slices in tracks.items() if name.endswith("20049 connection")]
    closed = next(each for each in track if each.name.startswith("closed"))
    assert closed.name == "closed: " + truth_of("server-restart")["fault"]
    assert track[-1].name == "reconnection" and "connected" in phases_of(track[-1])
    assert track[-1].start - closed.start > truth_of("server-restart")["outage_ms"] * MS
    assert tracks["findings"][0].name == "reconnect"
    assert tracks["findings"][0].args["summary"]


def test_names_say_what_a_length_would_hide(reader, save):
    trace, _ = open_ended_trace()
    Rpc(trace, 4 * S, task=3, xid=3).call(MS, status=-5)
    requests = sorted(slices(tracks_of(reader, save(trace)), "requests"), key=lambda r: r.start)
    assert [(request.name, request.args.get("status")) for request in requests] == [
        ("WRITE (unfinished)", None), ("READ", 0), ("READ (EIO)", -5)]


def test_no_filter_hides_a_loss(reader, save):
    trace, _, lost = lossy_trace()
    tracks = tracks_of(reader, save(trace), "--proc", "NONE")
    (loss,) = tracks["lost events"]
    assert (loss.name, loss.args) == (f"{lost} events lost", {"cpu": 1, "count": lost})
    assert (loss.start // MS, loss.end // MS) == (2200, 2600)
    assert not slices(tracks, "requests")


def test_task_names_stay_text(reader, save):
    requests = slices(tracks_of(reader, save(named_trace(HOSTILE_NAMES))), "requests")
    assert [request.args["comm"] for request in requests] == list(HOSTILE_NAMES.values())


def test_ticks_are_not_drawn_as_time(reader, save):
    assert list(tracks_of(reader, save(open_ended_trace()[0], clock="x86-tsc"))) == ["no times"]


def test_a_terminal_gets_no_binary(reader):
    ours, theirs = os.openpty()
    process = subprocess.run([reader.path, "--format", "perfetto", FIXTURES / "example.dat"],
                             stdout=theirs, stderr=subprocess.PIPE, env=reader.env, timeout=300)
    os.close(ours)
    os.close(theirs)
    assert process.returncode == 1 and b"-o" in process.stderr
