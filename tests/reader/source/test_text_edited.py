# SPDX-License-Identifier: GPL-2.0
"""Traces in text that people or their programs have changed: wrapped, cut, repeated, logged."""

import gzip
import re
import textwrap

import pytest

from printed import READ_STEPS, START, Event, calls, read_call, seconds, steps_of, text_of, tracefs
from running import FIXTURES


def lines_of(events):
    return [tracefs(event) for event in events]


def states_of(result):
    return [request["state"] for request in result.requests]


def pid_of(result):
    """perf prints -1 for a task that is not known."""
    pid = result.requests[0]["pid"]
    return None if pid == -1 else pid


def check_whole(result, count=1):
    assert [steps_of(request) for request in result.requests] == [READ_STEPS] * count
    assert states_of(result) == ["complete"] * count
    assert result.summary["events"] == 11 * count


def at_blanks(line, width):
    return textwrap.wrap(line, width, break_long_words=False, break_on_hyphens=False)


def at_column(line, width):
    return [line[start:start + width] for start in range(0, len(line), width)]


WRAPS = {
    "mail": at_blanks,
    "flowed": lambda line, width: " \n".join(at_blanks(line, width)).split("\n"),
    "quoted": lambda line, width: ["> " + piece for piece in at_blanks(line, width)],
    "quoted, then wrapped": lambda line, width: at_blanks("> > " + line, width),
    "terminal": at_column,
    "terminal without blanks": lambda line, width: [p.rstrip() for p in at_column(line, width)],
}


@pytest.fixture(scope="module")
def kernel_lines():
    """Three lines of each event in a trace that the kernel printed."""
    by_name = {}
    text = gzip.decompress((FIXTURES / "text" / "tracefs.txt.gz").read_bytes()).decode()
    for line in text.splitlines():
        if match := re.search(r"\.\d{6}: (\w+): ", line):
            by_name.setdefault(match[1], []).append(line)
    chosen = {line for lines in by_name.values() for line in lines[:3]}
    assert len(by_name) > 40
    return [line for line in text.splitlines() if line in chosen]


@pytest.mark.parametrize("wrap", WRAPS)
def test_wrapped_lines_are_rejoined(reader, save, wrap):
    widths = range(60 if "terminal" in wrap else 44, 170)
    whole = reader.json("events", save(text_of(read_call()))).of("event")
    paths = [save(text_of(piece for line in lines_of(read_call())
                          for piece in WRAPS[wrap](line, width))) for width in widths]
    result = reader.json("events", *paths)
    assert result.stderr == ""
    assert [event["fields"] for event in result.of("event")] == [
        event["fields"] for event in whole] * len(widths)


@pytest.mark.parametrize("wrap, width", [("mail", 72), ("flowed", 72), ("quoted", 76),
                                         ("terminal", 80), ("terminal", 132)])
def test_every_event_of_a_real_trace_is_rejoined(reader, save, kernel_lines, wrap, width):
    wrapped = [piece for line in kernel_lines for piece in WRAPS[wrap](line, width)]
    result = reader.json("events", save(text_of(wrapped)))
    assert result.of("event") == reader.json("events", save(text_of(kernel_lines))).of("event")
    assert result.stderr == ""


def test_a_large_wrapped_text_in_a_pipe(reader):
    pieces = [piece for line in lines_of(calls(6000)) for piece in at_column(line, 100)]
    assert len(text_of(pieces)) > 8 << 20
    check_whole(reader.json("-", stdin=text_of(pieces)), 6000)


@pytest.mark.parametrize("prose", [
    "Thanks", "and then it hangs for 5 s", "^^^^ status=0 here", "<--- 1 ms", "then:", "-----"])
def test_prose_after_an_event_is_not_joined_to_it(reader, save, prose):
    lines = [piece for line in lines_of(read_call()) for piece in [*at_blanks(line, 72), prose]]
    result = reader.json("events", save(text_of(lines)))
    assert result.of("event") == reader.json("events", save(text_of(read_call()))).of("event")
    assert result.summary["unparsed"] == 11


@pytest.mark.parametrize("columns, pid, cpu", [
    ("{time}: {name}: {text}", None, None), (">   {time}: {name}:   {text}", None, None),
    ("[003] ..... {time}: {name}: {text}", None, 3), ("d..2. {time}: {name}: {text}", None, None),
    ("dd-42[003] ..... {time}: {name}: {text}", 42, 3),
    ("dd-42 {time}: {name}: {text}", 42, None), ("2 [003] {time}: {name}: {text}", None, 3),
    ("{time}: sunrpc:{name}: {text}", None, None),
    ("trace.txt:{us}:    dd-42 [003] {time}: {name}: {text}", 42, 3)])
def test_columns_that_were_cut_off(reader, save, columns, pid, cpu):
    path = save(text_of(read_call(), lambda e: columns.format(**e._asdict(), time=seconds(e.us))))
    result = reader.json(path)
    check_whole(result)
    assert (pid_of(result), result.requests[0]["comm"]) == (pid, pid and "dd")
    assert {event["cpu"] for event in reader.json("events", path).of("event")} == {cpu}


OTHER_MESSAGES = ["nfs: server a not responding, still trying", "pci_bus 0000:00: root bus=1",
                  "nfs4_state_manager: starting", "audit_log: type=1400 pid=7",
                  "workqueue nfsd4_callbacks: flags=0xa", "nfs4_close_done: done, ret = 0"]


def logged(layout):
    lines = [layout.format(time=seconds(e.us), text=f"{e.name}: {e.text}") for e in read_call()]
    lines[3:3] = [layout.format(time=seconds(25), text=text) for text in OTHER_MESSAGES]
    return text_of([*lines, "Jan  5 10:00:01 host systemd[1]: Started a job."])


@pytest.mark.parametrize("layout, pid", [
    ("[{time:>12}] {text}", None), ("<4>[{time:>12}][   T42] {text}", 42),
    ("kern  :warn  : [{time:>12}] {text}", None), ("[{time:>12}] host kernel: {text}", None),
    ("Jan  5 10:00:00 host kernel: [{time:>12}] {text}", None),
    ("2026-01-05T10:00:00.123456+00:00 host kernel: [{time}] {text}", None)])
def test_tp_printk(reader, save, layout, pid):
    result = reader.json(save(logged(layout)))
    check_whole(result)
    assert (pid_of(result), result.header["base_ns"], result.stderr) == (
        pid, str(START * 1000), "")


@pytest.mark.parametrize("layout", [
    "Jan 05 10:00:00 host kernel: {text}", "Jan 05 10:00:00.123456 host kernel: {text}",
    "[Mon Jan  5 10:00:00 2026] {text}"])
def test_a_time_of_day_gives_no_duration(reader, save, layout):
    result = reader.json(save(logged(layout)))
    assert [(r["proc"], r["status"], r["total_ns"]) for r in result.requests] == [("READ", 0, None)]
    assert "journalctl -k -o short-monotonic" in result.stderr


def test_a_log_beside_a_trace_adds_no_event(reader, save):
    check_whole(reader.json(save(text_of(["[ 9000.000001] nfs4_open: err=-2", *read_call()]))))


def test_lines_of_other_tracers_are_skipped(reader, save):
    start = tracefs(Event(5, "", "")).removesuffix(": ")
    others = [start + "sys_close(fd: 3)", start + "sys_close -> 0x0", start + "sys_getpid()",
              start + "rpc_execute <-rpc_run_task", " 1)   0.125 us    |    rpc_execute();",
              " 1)               |  nfs_read() {"]
    result = reader.json(save(text_of([*read_call()[:1], *others, *read_call()[1:]])))
    check_whole(result)
    assert result.stderr == ""


@pytest.mark.parametrize("mark", ["...", "  [...]", "> <snip>", "[ 12 lines omitted ]", "--",
                                  "** 7 printk messages dropped **"])
def test_lines_that_were_left_out_are_a_loss(reader, save, mark):
    events = calls(3)
    events[14:17] = [mark]
    result = reader.json(save(text_of([mark, *events, mark])))
    assert states_of(result) == ["complete", "partial", "complete"]


@pytest.mark.parametrize("way", ["file", "pipe"])
@pytest.mark.parametrize("between", [[], ["", "And the rest:", "..."]], ids=["cat", "prose"])
def test_overlapping_pastes_count_once(reader, save, way, between):
    text = text_of([*calls(4)[:30], *between, *calls(4)[15:]])
    result = reader.json("-", stdin=text) if way == "pipe" else reader.json(save(text))
    check_whole(result, 4)
    assert "15 lines came twice" in result.stderr


def test_a_quoted_and_shortened_copy_counts_once(reader, save):
    quoted = [f"> {seconds(e.us)}: {e.name}:  {e.text}" for e in calls(2)[4:15]]
    check_whole(reader.json(save(text_of([*calls(2), "You wrote:", *quoted]))), 2)


def test_an_event_that_really_came_twice_stays(reader, save):
    twice = [Event(0, "cpu_idle", "state=1")] * 2 + [Event(1, "cpu_idle", "state=2")]
    assert len(reader.json("events", save(text_of(twice + twice))).of("event")) == 3


def test_a_large_overlap_is_exact_in_a_file_and_partial_in_a_pipe(reader, save):
    text = text_of(calls(6000) + calls(1000, 5800))
    check_whole(reader.json(save(text)), 6800)
    result = reader.json("-", stdin=text)
    complete = [r["xid"] for r in result.requests if r["state"] == "complete"]
    assert len(complete) == len(set(complete)) >= 6599
    assert "time goes backwards at line 66001" in result.stderr


def test_one_cpu_after_another_is_sorted(reader, save):
    events = [e._replace(cpu=i % 2) for i, e in enumerate(calls(3))]
    result = reader.json(save(text_of(sorted(events, key=lambda e: e.cpu))))
    check_whole(result, 3)


def test_excerpts_in_the_wrong_order_have_a_loss_between_them(reader, save):
    result = reader.json(save(text_of(read_call(5_000_000) + read_call(task="17@1")[:6])))
    assert [(loss["from_ns"], loss["until_ns"]) for loss in result.of("loss")] == [
        (60_000, 5_000_000_000)]
    assert sorted(states_of(result)) == ["complete", "partial"]
    assert "time goes backwards at line 12" in result.stderr


@pytest.mark.parametrize("pause_s, between, losses", [
    (5, ["And later:"], 0), (500, [""], 0), (500, ["On the server:"], 1)])
def test_a_long_pause_at_prose_starts_another_excerpt(reader, save, pause_s, between, losses):
    later = read_call(pause_s * 1_000_000, task="17@1")
    result = reader.json(save(text_of([*read_call()[:6], *between, *later])))
    assert len(result.of("loss")) == losses


def perf_script(events, times):
    return text_of(f"dd 42 [000] {us / 1e6:12.6f}: sunrpc:{e.name}: {e.text}"
                   for e, us in zip(events, times))


def test_delta_times_are_added_up_but_never_complete(reader, save):
    events = calls(3)
    deltas = [0] + [b.us - a.us for a, b in zip(events, events[1:])]
    result = reader.json(save(perf_script(events, deltas)))
    assert states_of(result) == ["partial"] * 3
    assert [request["start_ns"] for request in result.requests] == [0, 2_000_000, 4_000_000]
    assert "--deltatime" in result.stderr


def test_relative_times_are_no_delta_times(reader, save):
    events = calls(3)[:20] + calls(3)[15:]
    check_whole(reader.json(save(perf_script(events, [e.us for e in events]))), 3)
