# SPDX-License-Identifier: GPL-2.0
"""diff, on captures whose difference the tests construct."""

import random

import pytest

from running import FIXTURES
from stats_support import HOSTILE_NAMES, named_trace
from synth import MS, S, US, Trace
from synth_rpc import Rpc


def job(seed, count=300, write_ms=2, status=0, mounts=()):
    """READs of about 1 ms and WRITEs, at random times in 10 s."""
    rng, trace = random.Random(seed), Trace()
    trace.define("xprt_record", "xprt_record_note", "string text")
    for text in "start", *(f"mount: {mount}" for mount in mounts):
        trace.add(S, "xprt_record_note", text=text)
    for i in range(count):
        proc, mean = rng.choice([("READ", MS), ("WRITE", write_ms * MS)])
        Rpc(trace, S + US + rng.randrange(9 * S), task=i, xid=i + 1, proc=proc, pid=100 + i).call(
            rtt=int(rng.lognormvariate(0, 0.3) * mean), status=status if proc == "READ" else 0)
    trace.add(11 * S, "xprt_record_note", text="end")
    return trace


def changes(reader, *args):
    found = reader.json("diff", *args).of("change")
    assert found
    return [change for change in found if not change["noise"]]


@pytest.mark.parametrize("seed", range(5))
def test_two_runs_of_one_job_differ_by_noise(reader, save, seed):
    paths = save(job(seed)), save(job(seed + 100))
    assert changes(reader, *paths) == []
    assert "in the numbers is within the noise" in reader.run("diff", *paths).stdout


def test_slower_writes_come_first_with_their_phase(reader, save):
    paths = save(job(1)), save(job(2, write_ms=6))
    found = changes(reader, *paths)
    assert {(c["proc"], c["measure"], c["phase"]) for c in found[:3]} == {
        ("WRITE", "mean", None), ("WRITE", "phase", "rtt"), ("WRITE", "p50", None)}
    assert {change["proc"] for change in found} == {"WRITE"}
    assert found[0]["after"] - found[0]["before"] == pytest.approx(4 * MS, rel=0.15)
    assert "mean in rtt" in reader.run("diff", *paths).stdout


def test_a_few_requests_prove_nothing(reader, save):
    assert changes(reader, save(job(1, count=4)), save(job(1, count=4, write_ms=6))) == []


def test_rates(reader, save):
    rates = [change for change in changes(reader, save(job(1)), save(job(2, count=900)))
             if change["measure"] == "rate"]
    assert sum(change["before"] for change in rates) == pytest.approx(30)
    assert sum(change["after"] for change in rates) == pytest.approx(90)


def test_a_queue_that_grows_is_no_higher_rate(reader, save):
    queued = job(1)
    for i in range(1000, 1900):
        Rpc(queued, 10 * S + i * US, task=i, xid=i, proc="WRITE", pid=i).begin()
    assert changes(reader, save(job(1)), save(queued)) == []


def test_findings_and_errors_come_and_go(reader, save):
    good, bad = save(job(1)), save(job(2, status=-5))
    for paths, word in ((good, bad), "new"), ((bad, good), "gone"), ((bad, bad), "both"):
        found = reader.json("diff", *paths).of("finding_change")
        assert [(change["kind"], change["change"]) for change in found] == [("errors", word)]
    assert [(c["proc"], c["before"], c["after"]) for c in changes(reader, good, bad)
            if c["measure"] == "unexpected_errors"] == [("READ", 0, 1)]


def test_mount_options(reader, save):
    before = save(job(1, mounts=["s:/ on /a (rw,rsize=4096,hard)", "s:/b on /b (rw)"]))
    after = save(job(1, mounts=["s:/ on /a (rw,rsize=8192,noac)", "s:/c on /c (ro)"]))
    assert [(c["mount"], c["option"], c["before"], c["after"])
            for c in reader.json("diff", before, after).of("mount_change")] == [
        ("/a", "rsize", "rsize=4096", "rsize=8192"), ("/a", "hard", "hard", None),
        ("/a", "noac", None, "noac"), ("/b", None, "s:/b", None), ("/c", None, None, "s:/c")]
    result = reader.json("diff", before, save(job(1)))
    assert result.of("mount_change") == [] and "mounts" in result.of("caveat")[0]["text"]


def test_names_stay_text(reader, save):
    arguments = "diff", "-v", "--by", "comm", save(job(1)), save(named_trace(HOSTILE_NAMES))
    assert reader.run(*arguments).stdout.replace("\n", "").isprintable()
    page = reader.run(*arguments, "-f", "html").stdout
    assert "&#60;svg" in page and "<svg" not in page and "<script" not in page


def test_a_missing_capture_leaves_the_output_alone(reader, tmp_path):
    example, absent, output = FIXTURES / "example.dat", tmp_path / "absent.dat", tmp_path / "out"
    for paths in (absent, example), (example, absent):
        assert "absent.dat" in reader.run("diff", *paths, "-o", output, status=1).stderr
        assert not output.exists()
    assert "two captures" in reader.run("diff", example, status=2).stderr
