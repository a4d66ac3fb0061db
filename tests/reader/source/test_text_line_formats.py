# SPDX-License-Identifier: GPL-2.0
"""Traces in text: the tools' layouts, and what mail and terminals do to them."""

import gzip
import re
import shutil
import subprocess

import pytest

from printed import READ_STEPS, START, Event, read_call, seconds, steps_of, text_of, tracefs
from running import FIXTURES, check_phases

LAYOUTS = {
    "no flags": "{comm:>16}-{pid:<5} [{cpu:03}] {time:>12}: {name}: {text}",
    "4 flags": "{comm:>16}-{pid:<5} [{cpu:03}] d..2 {time:>12}: {name}: {text}",
    "5 flags": "{comm:>16}-{pid:<7} [{cpu:03}] dNh1. {time:>12}: {name}: {text}",
    "7 flags": "{comm:>16}-{pid:<7} [{cpu:03}] d...1.. {time:>12}: {name}: {text}",
    "tgid": "{comm:>16}-{pid:<7} (    977) [{cpu:03}] ..... {time:>12}: {name}: {text}",
    "no tgid": "{comm:>16}-{pid:<7} (-------) [{cpu:03}] ..... {time:>12}: {name}: {text}",
    "instance": "nfs: {comm:>16}-{pid:<5} [{cpu:03}] {time:>12}000: {name}:      {text}",
    "latency": "{comm:>16}-{pid:<5} {cpu:3}d.... {time:>12}: {name}:   {text}",
    "latency in us": "{comm:>16}-{pid:<5} {cpu:3}d.... {us}us+: {name}: {text}",
    "time difference": "{comm:>16}-{pid:<5} [{cpu:03}] {time:>12}: (+120)   {name}: {text}",
    "perf": "{comm:>16} {pid:>5} [{cpu:03}] {time:>12}:     sunrpc:{name}: {text}",
    "perf with pid": "{comm:>16} 977/{pid:<5} [{cpu:03}] {time:>12}000:  1 sunrpc:{name}: {text}",
}


def layout(name):
    return lambda e: LAYOUTS[name].format(**{**e._asdict(), "us": START + e.us},
                                          time=seconds(e.us))


def check_read(result, **expected):
    (request,) = result.requests
    expected = {"task": 16, "client": 1, "xid": "0x0000abcd", "proc": "READ", "comm": "dd",
                "pid": 42, "peer": "192.0.2.1:2049", "xprt": 12, "state": "complete", "status": 0,
                "bytes_received": 4224, **expected}
    assert {key: request[key] for key in expected} == expected
    assert steps_of(request) == READ_STEPS


@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.parametrize("comm", ["dd", "Web Content-12", "tmux: server", "kworker/u8:2-rx",
                                  "a [001] 5: b"])
def test_layouts_and_task_names(reader, save, name, comm):
    path = save(text_of(read_call(comm=comm, pid=4194303, cpu=255), layout(name)))
    result = reader.json(path)
    check_read(result, comm=comm, pid=4194303)
    assert (result.header["base_ns"], result.stderr) == (str(START * 1000), "")
    assert {event["cpu"] for event in reader.json("events", path).of("event")} == {255}


def test_a_task_without_a_name(reader, save):
    check_read(reader.json(save(text_of(read_call(comm="<...>")))), comm=None)


def test_ipv6_peer(reader, save):
    path = save(text_of(read_call(peer="[2001:db8::1]:20049")))
    check_read(reader.json(path), peer="[2001:db8::1]:20049")


@pytest.mark.parametrize("printed, task, client", [
    ("351@5", 351, 5), ("00000351@00000010", 0x351, 0x10), ("0000fffe@0000000a", 0xfffe, 10),
    ("7@-1", 7, None), ("7@4294967295", 7, None), ("00000007@ffffffff", 7, None)])
def test_task_ids(reader, save, printed, task, client):
    check_read(reader.json(save(text_of(read_call(task=printed)))), task=task, client=client)


@pytest.mark.parametrize("printed, task", [
    ("10@3 xprt=1", 0x10), ("1f@3", 0x1f), ("abcdef12f@3", 0xabcdef12f),
    ("7123456789012345@3 xprt=1", 0x7123456789012345), ("10@3", 10)])
def test_a_vendors_task_ids(reader, save, printed, task):
    path = save(text_of([Event(0, "xprt_get_cong", f"task:{printed} cong=256")]))
    ((_, fields),) = fields_of(reader.json("events", path))
    assert (int(fields["task_id"]), fields["client_id"]) == (task, 3)


def test_one_task_in_both_spellings(reader, save):
    events = read_call(task="16@1")
    events[::2] = read_call(task="00000010@00000001")[::2]
    check_read(reader.json(save(text_of(events))))


MAIL = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "cr cr lf": lambda text: text.replace("\n", "\r\r\n").encode(),
    "windows-1252 blanks": lambda text: text.replace("  ", "\xa0\xa0").encode("cp1252"),
    "quoted": lambda text: "".join(f"> > {line}\n" for line in text.splitlines()).encode(),
    "single blanks": lambda text: "".join(" ".join(line.split()) + " \n"
                                          for line in text.splitlines()).encode(),
    "no-break spaces": lambda text: text.replace("  ", "\xa0 ").encode(),
    "tabs": lambda text: text.replace("        ", "\t").encode(),
    "grep's colours": lambda text: text.replace("task:", "\33[01;31m\33[Ktask\33[m\33[K:").encode(),
    "byte order mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "double-spaced": lambda text: text.replace("\n", "\n\n").encode(),
    "stack traces": lambda text: text.replace(
        "\n", "\n => __rpc_execute\n\t    ffffffffc0797710 rpc_execute+0x10 (sunrpc)\n").encode(),
}


@pytest.mark.parametrize("name", MAIL)
def test_what_mail_and_terminals_do(reader, save, name):
    result = reader.json(save(MAIL[name](text_of(["# tracer: nop", *read_call()]).decode())))
    check_read(result)
    assert (result.summary["unparsed"], result.stderr) == (0, "")


def test_prose_is_counted_and_reported(reader, save):
    path = save(text_of(["", "At 12:30: it hung.", *read_call(), "Any idea?", "", "Thanks"]))
    result = reader.json(path)
    check_read(result)
    assert result.summary["unparsed"] == 3
    assert f"{path}: 3 lines were not understood; the first is line 2" in result.stderr


def test_a_cut_first_line_gives_no_wrong_name(reader, save):
    text = text_of(read_call(comm="mount.nfs")).lstrip()
    check_read(reader.json(save(text)), comm="mount.nfs")
    check_read(reader.json(save(text[3:])), comm=None)


def fields_of(result):
    return [(event["name"], event["fields"]) for event in result.of("event")]


def check_no_wrong_value(result, whole):
    for name, fields in fields_of(result):
        assert fields.items() <= whole[name].items()


def test_a_cut_last_line_gives_no_wrong_value(reader, save):
    text = text_of(read_call())
    whole = dict(fields_of(reader.json("events", save(text))))
    assert whole["rpc_stats_latency"]["execute"] == 1130
    paths = [save(text[:-cut]) for cut in range(1, len(tracefs(read_call()[-1])) - 14)]
    result = reader.json("events", *paths)
    assert len(result.of("event")) >= 10 * len(paths)
    for name, fields in fields_of(result):
        assert name != "rpc_stats_latency"
        assert fields == whole.get(name, {})
    assert "the last line may be cut short" in result.stderr


def test_a_last_line_that_cannot_be_cut_needs_no_newline(reader, save):
    result = reader.json("events", save(text_of(read_call()[:5]).rstrip()))
    assert (len(result.of("event")), result.stderr) == (5, "")


def test_a_mangled_event_makes_its_request_partial(reader, save):
    second = read_call(2000, task="17@1", xid="0x0000abce")
    second[6] = second[6]._replace(text=second[6].text.replace("=", "=3D"))
    result = reader.json(save(text_of(read_call() + second)))
    assert [request["state"] for request in result.requests] == ["complete", "partial"]
    assert "1 line was not understood: line 18" in result.stderr


def test_a_line_of_any_length_counts_once(reader, save):
    result = reader.json(save(text_of(["x" * 3_000_000, *read_call(), "?"])))
    check_read(result)
    assert "2 lines were not understood; the first is line 1" in result.stderr


def test_a_counter_is_not_shown_as_time(reader, save):
    lines = [f"dd-42 [000] ..... {i + 1:12}: {e.name}: {e.text}" for i, e in enumerate(read_call())]
    result = reader.json(save(text_of(lines)))
    assert result.header["clock"] == "counter"
    assert [(r["proc"], r["total_ns"]) for r in result.requests] == [("READ", None)]
    assert "does not count nanoseconds" in result.stderr


def test_an_event_in_two_instances_counts_once(reader, save):
    lines = [prefix + tracefs(e) for e in read_call() for prefix in ("     ", "nfs: ")]
    check_read(reader.json(save(text_of(lines))), attempts=1)


def test_other_events_keep_their_pairs_or_text(reader, save):
    path = save(text_of([
        Event(0, "sched_wakeup", "comm=Web Content pid=7 prio=-1 target_cpu=003 mask=0x10"),
        Event(1, "ext4_da_write_end", "dev 8,13 ino 5 pos 0"),
        Event(2, "xprt_get_cong", "task:00000010@00000001 cong=256")]))
    assert fields_of(reader.json("events", path)) == [
        ("sched_wakeup",
         {"comm": "Web Content", "pid": 7, "prio": -1, "target_cpu": "003", "mask": 16}),
        ("ext4_da_write_end", {"text": "dev 8,13 ino 5 pos 0"}),
        ("xprt_get_cong", {"task_id": 16, "client_id": 1, "cong": 256})]


def test_events_show_the_text_as_printed(reader, save):
    lines = reader.run("events", save(text_of(read_call()))).stdout.splitlines()
    assert len(lines) == len(read_call())
    assert all(line.endswith(event.text) for line, event in zip(lines, read_call()))


def test_an_event_with_ever_new_pairs_falls_back_to_text(reader, save):
    path = save(text_of(Event(i, "print", f"key{i}=1") for i in range(100)))
    fields = [fields for _, fields in fields_of(reader.json("events", path))]
    assert (fields[0], fields[99], len(fields)) == ({"key0": 1}, {"text": "key99=1"}, 100)


def timelines(result):
    for operation in result.requests + result.connections:
        check_phases(operation)
    return result.requests, result.connections, result.of("loss"), result.summary


@pytest.mark.skipif(not shutil.which("trace-cmd"), reason="trace-cmd is not installed")
@pytest.mark.parametrize("options", [[], ["-R"]], ids=["printed", "raw"])
@pytest.mark.parametrize("capture", sorted(FIXTURES.glob("*.dat")), ids=lambda path: path.stem)
def test_a_report_gives_the_timelines_of_its_capture(reader, capture, options):
    report = subprocess.run(["trace-cmd", "report", "-t", *options, capture],
                            capture_output=True, check=True).stdout
    expected = reader.json(capture)
    assert expected.requests
    assert timelines(reader.json("-", stdin=report)) == timelines(expected)


@pytest.mark.parametrize("name", ["plain", "mixed", "lossy"])
def test_perf_script_gives_the_timelines_of_its_capture(reader, name):
    expected = reader.json(FIXTURES / "perf" / f"{name}.data")
    result = reader.json(FIXTURES / "perf" / f"{name}.txt.gz")
    assert expected.requests
    assert timelines(result) == timelines(expected)


@pytest.mark.parametrize("groups", ["op,conn", "rpc,rdma,nfs"])
def test_the_kernels_own_text(reader, groups):
    path = FIXTURES / "text" / "tracefs.txt.gz"
    written = re.search(rb"entries-written: (\d+)", gzip.decompress(path.read_bytes()))
    result = reader.json(path, "--group", groups)
    assert (result.summary["events"], result.summary["unparsed"]) == (int(written[1]), 0)
    assert [(r["proc"], r["comm"], r["transport"], r["state"]) for r in result.requests
            if r["proc"] in ("READ", "WRITE")] == [
        (proc, "dd", "rdma", "complete") for proc in ["WRITE"] * 2 + ["READ"] * 3]
