# SPDX-License-Identifier: GPL-2.0
"""stats, against the kernel's counts and against times that the tests construct."""

import csv
import errno
import json
import random
import re
import subprocess
from collections import Counter, defaultdict

import pytest

import help_text
from running import FIXTURES, truth_of
from stats_support import HOSTILE_NAMES, add_release, lossy_trace, named_trace, open_ended_trace
from synth import MS, S, US, Trace
from synth_rpc import CALL_BYTES, REPLY_BYTES, Rpc


def stats(reader, *args):
    return reader.json("stats", *args).of("stats")


def check_times(times, values):
    values = sorted(values)
    assert [times[key] for key in ("count", "min", "max", "sum")] == [
        len(values), values[0], values[-1], sum(values)]
    for percent in (50, 99):
        exact = values[-(-len(values) * percent // 100) - 1]
        assert abs(times[f"p{percent}"] - exact) * 128 <= exact
        assert values[0] <= times[f"p{percent}"] <= values[-1]


@pytest.mark.parametrize("name", [f"{events}-{mount}" for events in ("module", "stock", "both")
                                  for mount in ("v3", "v4", "nconnect")])
def test_counts_and_times_are_the_kernels(reader, name):
    rows = {row["proc"]: row for row in stats(reader, FIXTURES / f"{name}.dat")}
    for proc, kernel in truth_of(name)["mountstats"].items():
        row = rows[proc]
        assert (row["count"], row["errors"]) == (kernel["ops"], kernel["errors"])
        assert row["bytes_sent"] == kernel["bytes_sent"]
        assert row["bytes_received"] == kernel["bytes_received"]
    kernel_ms = truth_of(name)["mountstats"]["WRITE"]["execute_ms"]
    assert rows["WRITE"]["total"]["sum"] / MS == pytest.approx(kernel_ms, rel=0.2, abs=2)


DISTRIBUTIONS = {
    "every magnitude": lambda rng: int(2 ** rng.uniform(0, 42)),
    "tiny": lambda rng: rng.randrange(1, 200),
    "narrow": lambda rng: int(rng.gauss(5 * MS, 20 * US)),
    "bucket edges": lambda rng: (1 << rng.randrange(6, 36)) + rng.choice((-1, 0, 1)),
    "rare stalls": lambda rng: rng.randrange(S, 9 * S) if rng.random() < 0.01 else 20 * US,
}


@pytest.mark.parametrize("draw", DISTRIBUTIONS.values(), ids=DISTRIBUTIONS)
def test_percentiles_are_within_the_stated_error(reader, save, draw):
    rng, trace, totals = random.Random(1), Trace(), defaultdict(list)
    for xprt, count in enumerate([1, 2, 3, 99, 100, 101, 200, 2000] + [25] * 40):
        for _ in range(count):
            totals[xprt].append(draw(rng))
            add_release(trace, 10000 * S + len(trace.records) * US, totals[xprt][-1], xprt)
    rows = stats(reader, save(trace), "--by", "xprt")
    assert sorted(row["xprt"] for row in rows) == sorted(totals)
    for row in rows:
        check_times(row["total"], totals[row["xprt"]])


def test_each_phase_is_over_the_requests_that_had_it(reader, save):
    trace = Trace()
    calls = [Rpc(trace, S + i * 50 * MS, task=i, xid=i + 1).call(
        rtt=(i + 1) * 100 * US, backlog=7 * MS + i * US if i % 4 == 0 else 0) for i in range(120)]
    (row,) = stats(reader, save(trace))
    assert (row["bytes_sent"], row["bytes_received"]) == (120 * CALL_BYTES, 120 * REPLY_BYTES)
    check_times(row["total"], [call.total for call in calls])
    assert row["phases"].keys() == calls[0].spent.keys()
    for phase, times in row["phases"].items():
        check_times(times, [call.spent[phase] for call in calls if call.spent[phase]])
        assert times["share"] == pytest.approx(times["sum"] / row["total"]["sum"], abs=1e-6)


@pytest.mark.parametrize("by", ["proc", "xprt", "peer", "comm", "status", "status,comm",
                                "proc,xprt,peer,comm,file,status"])
def test_grouping(reader, save, by):
    rng, trace, expected = random.Random(2), Trace(), Counter()
    for i in range(200):
        xprt, pid, status = rng.randrange(3), rng.randrange(3), rng.choice((0, 4096, -2, -5))
        key = {"proc": rng.choice(("READ", "WRITE")), "xprt": xprt, "comm": f"job{pid}",
               "peer": f"192.0.2.{xprt % 2}:20049", "status": min(status, 0), "file": None}
        Rpc(trace, S + i * 5 * MS, task=i, xid=i + 1, client=xprt, proc=key["proc"], xprt=xprt,
            peer=key["peer"].split(":"), pid=100 + pid, comm=key["comm"]).call(MS, status=status)
        expected[tuple(key[name] for name in by.split(","))] += 1
    rows = stats(reader, save(trace), "--by", by)
    assert len(rows) == len(expected)
    assert {tuple(row[name] for name in by.split(",")): row["count"] for row in rows} == expected
    sums = [row["total"]["sum"] for row in rows]
    assert sums == sorted(sums, reverse=True)


def test_grouping_by_file(reader):
    rows = stats(reader, FIXTURES / "stock-v3.dat", "--by", "file", "--proc", "READ")
    assert all(row["file"] for row in rows)
    assert sum(row["count"] for row in rows) == truth_of("stock-v3")["reads"]


def test_an_unfinished_request_has_no_duration(reader, save):
    trace, done = open_ended_trace()
    path = save(trace)
    write, read = stats(reader, path)
    assert (write["proc"], write["count"], write["unfinished"]) == ("WRITE", 1, 1)
    assert write["unfinished_ns"] == done.now - S
    assert write["total"] == {"count": 0, **dict.fromkeys(("min", "p50", "p99", "max", "sum"))}
    assert write["phases"] == {}
    check_times(read["total"], [done.total])
    assert "1 unfinished (open for at least 2.00 s)" in reader.run("stats", path).stdout


def test_a_request_across_a_loss_has_no_duration(reader, save):
    trace, whole, lost = lossy_trace()
    path = save(trace)
    result = reader.json("stats", path)
    (row,) = result.of("stats")
    assert (row["count"], row["partial"]) == (3, 1)
    check_times(row["total"], [call.total for call in whole])
    assert [loss["count"] for loss in result.of("loss")] == [lost]
    for args in ([], ["--interval", "1s"], ["--proc", "NONE"]):
        assert f"{lost} events lost on CPU 1" in reader.run("stats", path, *args).stdout


@pytest.mark.parametrize("args", [[], ["--interval", "1ms"]])
def test_a_clock_that_is_not_nanoseconds_gives_counts_only(reader, save, args):
    path = save(open_ended_trace()[0], clock="x86-tsc")
    rows = stats(reader, path, *args)
    assert [row["count"] for row in rows] == [1, 1]
    for row in rows:
        assert row["total"]["max"] is row["unfinished_ns"] is row.get("start_ns") is None
        assert row["phases"] == {}
    assert not re.search(r"\d [num]?s\b", reader.run("stats", path, *args).stdout)


@pytest.fixture(scope="module")
def many_keys(tmp_path_factory):
    """100,000 keys, of which a few matter. Returns the capture and each key's times."""
    trace, totals = Trace(), defaultdict(list)

    def add(key, total):
        totals[key].append(total)
        add_release(trace, 10 * S + len(trace.records) * US, total, xprt=key)

    for key in range(10, 100000):
        add(key, MS + key)
        if key % 20 == 0:
            add(1, 2 * US)  # Each request is the quickest of all, but their sum is large.
        if key > 90000 and key % 2:
            add(2, 10 * US)  # The same, and it begins when the table has long been full.
        if key in (50, 99000):
            add(3, key * 20 * US)  # It looks light at first, and is then the slowest.
        if key == 100:
            add(4, 2 * MS)  # Slower than the others, but only a little, and only once.
    path = tmp_path_factory.mktemp("keys") / "keys.dat"
    path.write_bytes(trace.to_bytes())
    return path, totals


def test_the_heaviest_and_slowest_keys_keep_exact_rows(reader, many_keys):
    path, totals = many_keys
    *rows, overflow = stats(reader, path, "--by", "xprt")
    assert [row["xprt"] for row in rows[:4]] == [3, 2, 1, 4]
    assert len(rows) > 10000 and not any("lower_bound" in row for row in rows)
    for row in rows:
        check_times(row["total"], totals[row["xprt"]])
    assert overflow["overflow"] and overflow["xprt"] is None
    check_times(overflow["total"], [total for key in totals.keys() - {row["xprt"] for row in rows}
                                    for total in totals[key]])


def test_without_a_temporary_file_rows_say_that_they_may_lack_requests(reader, many_keys):
    path, totals = many_keys
    done = subprocess.run([reader.path, "stats", "--by", "xprt", "-f", "json", path], check=True,
                          env={**reader.env, "TMPDIR": "/dev/null"}, capture_output=True)
    rows = [row for row in map(json.loads, done.stdout.splitlines()) if row["type"] == "stats"]
    assert sum(row["count"] for row in rows) == sum(map(len, totals.values()))
    assert (rows[0]["xprt"], rows[0]["count"], rows[0]["lower_bound"]) == (3, 1, True)
    for row in rows[:-1]:
        assert row.get("lower_bound") or row["count"] == len(totals[row["xprt"]])


def test_routine_answers_are_no_unexpected_errors(reader, save):
    trace = Trace()
    for i, status in enumerate([0, -errno.ENOENT, -errno.EEXIST, -errno.EIO, -errno.EINTR]):
        add_release(trace, S + i * 2 * MS, MS, status=status)
    path = save(trace)
    (row,) = stats(reader, path)
    assert (row["errors"], row["unexpected_errors"]) == (4, 1)
    assert "3 routine" in reader.run("stats", path).stdout
    (row,) = csv.DictReader(reader.run("stats", "-f", "csv", path).stdout.splitlines())
    assert (row["errors"], row["unexpected_errors"]) == ("4", "1")
    metrics = reader.run("stats", "-f", "prometheus", path).stdout
    assert 'xprt_trace_request_errors_total{proc="READ"} 4\n' in metrics
    assert 'xprt_trace_unexpected_errors_total{proc="READ"} 1\n' in metrics


def test_hosts_and_repeated_keys(reader, save):
    trace = Trace()
    peers = [("192.0.2.1", "2049"), ("192.0.2.1", "20049"), ("2001:db8::1", "2049")]
    for i, peer in enumerate(peers):
        Rpc(trace, (i + 1) * S, task=i, xid=i + 1, client=i, peer=peer).call(rtt=MS)
    rows = stats(reader, save(trace), "--by", "host", "--by", "host,input")
    assert [(row["host"], row["input"], row["count"]) for row in rows] == [
        ("192.0.2.1", 0, 2), ("2001:db8::1", 0, 1)]


def test_every_key_groups_and_filters_by_the_values_in_json(reader):
    paths = [FIXTURES / "join/rdma-6.12.dat", FIXTURES / "join/rdma-6.12-server.dat"]
    fields = {"file": "fileid", "io_size": "count", "sent_size": "bytes_sent",
              "received_size": "bytes_received"}
    requests = [{**request, **{f"server_{k}": v for k, v in (request["server"] or {}).items()}}
                for request in reader.json(*paths).requests]
    for key in help_text.choices("--by") - {"host", "status", "server_dropped"}:
        if "needs --of calls" in reader.run("stats", "--by", key, *paths, status=None).stderr:
            continue
        expected = Counter(request.get(fields.get(key, key)) for request in requests)
        found = Counter()
        for row in stats(reader, *paths, "--by", key):
            found[row[key]] += row["count"]
        assert found == expected, key
        value, count = expected.most_common()[-1]
        chosen = reader.json(*paths, "--where", f"{key}={'-' if value is None else value}")
        assert len(chosen.requests) == count, key


def test_intervals_go_by_a_requests_end_and_cover_the_trace(reader, save):
    trace = Trace()
    starts = [0, 100 * MS, 900 * MS, 1200 * MS, 30 * S, 31 * S + 500 * MS]
    calls = [Rpc(trace, 7 * S + start, task=i, xid=i + 1).call(rtt=200 * MS)
             for i, start in enumerate(starts)]
    rows = stats(reader, save(trace), "--interval", "1s")
    assert [(row["start_ns"], row["end_ns"], row["count"]) for row in rows] == [
        (0, S, 2), (S, 2 * S, 2), (2 * S, 30 * S, 0), (30 * S, 31 * S, 1),
        (31 * S, calls[-1].now - 7 * S, 1)]


def test_intervals_of_a_busy_trace(reader, save):
    """More requests than are ever held back for ordering."""
    trace = Trace()
    for i in range(40000):
        add_release(trace, S + MS + i * 10 * US, MS + i)
    rows = stats(reader, save(trace), "--interval", "100ms")
    assert [row["start_ns"] for row in rows] == [i * 100 * MS for i in range(5)]
    for i, row in enumerate(rows):
        check_times(row["total"], [MS + n for n in range(40000) if (n + 100) // 10000 == i])


@pytest.mark.parametrize("name", ["lifecycle", "lossy", "task-restart"])
def test_intervals_add_up_to_the_whole(reader, name):
    def counts(rows):
        return sum((Counter({row["proc"]: row["count"]}) for row in rows), Counter())

    path = FIXTURES / f"{name}.dat"
    rows = stats(reader, path, "--interval", "3ms")
    assert counts(rows) == counts(stats(reader, path))
    spans = list(dict.fromkeys((row["start_ns"], row["end_ns"]) for row in rows))
    assert [start for start, _ in spans] == [0] + [end for _, end in spans[:-1]]


def test_intervals_of_captures_with_different_clocks(reader, save):
    paths = []
    for start in (500 * S, 20 * S):
        trace = Trace()
        for i in range(3):
            Rpc(trace, start + i * S, task=i, xid=start // S + i).call(rtt=MS)
        paths.append(save(trace))
    result = reader.json("stats", *paths, "--interval", "1s")
    base = int(result.header["base_ns"])
    assert sorted((base + row["start_ns"]) // S for row in result.of("stats") if row["count"]) == [
        20, 21, 22, 500, 501, 502]


def test_text_has_the_numbers_and_a_histogram(reader, save):
    trace = Trace()
    for i, total in enumerate([3 * MS] * 1000 + [10 * MS]):
        add_release(trace, S + i * MS, total)
    text = reader.run("stats", save(trace), env={"LC_ALL": "C"}).stdout
    assert re.search(r"^READ +1,001 +0 +3.00 ms +3.0\d ms +3.0\d ms +10.00 ms +3.01 s "
                     r"+97.8 KiB +195.5 KiB +998.0 +292.4 KiB$", text, re.M)
    assert re.findall(r"^ +([\d.]+) ms to +[\d.]+ ms +([\d,]+) *(#*)$", text, re.M) == [
        ("2.10", "1,000", "#" * 40), ("4.19", "0", ""), ("8.39", "1", "#")]


def test_a_histogram_for_each_row(reader):
    text = reader.run("stats", FIXTURES / "stock-v3.dat", "--histogram").stdout
    for proc, key in (("READ", "reads"), ("WRITE", "writes")):
        histogram = re.search(rf"^{proc} .*?\n\n(.*?)\n\n", text, re.M | re.S)[1]
        assert sum(int(line.split()[5]) for line in histogram.splitlines()) == (
            truth_of("stock-v3")[key])


def test_task_names_stay_text_and_in_their_column(reader, save):
    text = reader.run("stats", save(named_trace(HOSTILE_NAMES)), "--by", "comm").stdout
    assert text.replace("\n", "").isprintable()
    rows = [line for line in text.splitlines() if " 200 B " in line]
    assert len(rows) == len(HOSTILE_NAMES)
    assert len({len(row) for row in rows}) == 1


@pytest.mark.parametrize("args", [
    ["stats", "--by", "colour"], ["stats", "--by", "proc,proc"], ["stats", "--by", ""],
    ["stats", "--interval", "0"], ["stats", "--interval", "1"], ["stats", "--format", "html"],
    ["stats", "--histogram", "--format", "csv"], ["--by", "proc"], ["events", "--format", "csv"],
], ids=" ".join)
def test_wrong_usage(reader, args):
    result = reader.run(*args, FIXTURES / "example.dat", status=2)
    assert not result.raw and len(result.stderr.splitlines()) == 1
