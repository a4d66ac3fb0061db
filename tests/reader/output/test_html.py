# SPDX-License-Identifier: GPL-2.0
"""--format html, as Chromium shows it."""

import os
import random
import re

import pytest

from browser import Browser, find_chromium
from running import FIXTURES, truth_of
from stats_support import (HOSTILE_NAMES, add_release, lossy_trace, named_trace,
                           open_ended_trace)
from synth import MS, S, US, Trace
from synth_rpc import Rpc

pytestmark = pytest.mark.xdist_group("browser")

ELEMENTS = set("html head meta title style body header footer section article h1 h2 h3 p pre dl dt "
               "dd div span a b i em bdi code details summary ol li table thead tbody tr th td "
               "svg g path rect circle text".split())
ATTRIBUTES = set("lang charset http-equiv name content id class style title open href aria-label "
                 "viewBox transform d x y width height rx cx cy r".split())


@pytest.fixture(scope="module")
def browser():
    if not find_chromium():
        assert os.environ.get("CI") != "true", "chromium is missing"
        pytest.skip("chromium is not installed")
    with Browser() as started:
        yield started


@pytest.fixture
def show(reader, browser, tmp_path):
    """Opens a report, and checks what holds for all of them."""
    def load(*args, width=1200):
        path = tmp_path / "report.html"
        reader.run(*args, "--format", "html", "-o", path)
        assert path.stat().st_size < 5e6
        browser.open(path.as_uri(), width)
        assert [sent["request"]["url"] for sent in browser.seen("Network.requestWillBeSent")] == [
            path.as_uri()]
        assert not browser.seen("Log.entryAdded")
        assert set(browser.each("*", "e.localName")) <= ELEMENTS
        assert set().union(*browser.each("*", "e.getAttributeNames()")) <= ATTRIBUTES
        assert all(browser.each("a", "!!document.querySelector(e.getAttribute('href'))"))
        assert browser.evaluate("document.documentElement.scrollWidth") <= width
        assert not re.search(r"\b(nan|inf)\b", path.read_text())
        return browser

    return load


def tiles(page):
    return dict(zip(page.texts(".tiles dt"), page.texts(".tiles dd")))


def middle(box):
    return box["x"] + box["width"] / 2


def seconds_at(page, x):
    """Read the chart's time axis, as a person would."""
    labels = "svg > text:not(.end)"
    times = [float(text.split()[0]) for text in page.texts(labels)]
    places = [middle(box) for box in page.boxes(labels)]
    return times[0] + (x - places[0]) / (places[-1] - places[0]) * (times[-1] - times[0])


def test_a_reconnect_is_found_marked_and_listed(reader, show):
    path = FIXTURES / "server-restart.dat"
    page = show(path)
    findings = reader.json("explain", path).of("finding")
    assert findings[0]["kind"] == "reconnect"
    assert page.texts(".headline") == [finding["summary"] for finding in findings]
    assert "cause: peer" in page.texts("#incidents tr")[0]
    closed = seconds_at(page, middle(page.boxes("svg .failure")[0]))
    reconnected = seconds_at(page, middle(page.boxes("svg .reconnect")[-1]))
    assert reconnected - closed > truth_of("server-restart")["outage_ms"] / 1000
    assert closed == pytest.approx(float(page.texts("#incidents td")[0]), abs=0.03)


def test_a_healthy_trace_has_the_kernels_counts_and_no_finding(show):
    page = show(FIXTURES / "both-v4.dat")
    assert page.texts(".healthy") and not page.texts(".finding, .caveat, #incidents")
    rows = page.each("#by-procedure tbody tr", "[...e.cells].map(cell => cell.textContent)")
    assert {row[0]: (int(row[1]), int(row[2])) for row in rows} == {
        proc: (kernel["ops"], kernel["errors"])
        for proc, kernel in truth_of("both-v4")["mountstats"].items()}


def test_the_slowest_requests_are_drawn_to_scale(show, save):
    trace, rtts = Trace(), random.Random(4).sample(range(1, 101), 100)
    calls = [Rpc(trace, S + i * 200 * MS, task=i, xid=i + 1).call(rtt * MS, backlog=25 * MS)
             for i, rtt in enumerate(rtts)]
    calls.sort(key=lambda call: -call.total)
    page = show(save(trace))
    assert page.texts(".request summary code") == [f"0x{call.xid:08x}" for call in calls[:30]]
    lane, backlog, rtt = (page.boxes(f"#r1 .lane{part}")[0]
                          for part in ("", " .p-backlog", " .p-rtt"))
    assert backlog["width"] / lane["width"] == pytest.approx(0.2, abs=0.005)
    assert rtt["width"] / lane["width"] == pytest.approx(0.8, abs=0.005)
    assert rtt["left"] == pytest.approx(backlog["right"], abs=1)
    assert seconds_at(page, middle(page.boxes("svg [href='#r1'] circle")[0])) == pytest.approx(
        calls[0].start / S, abs=0.05)
    share = 100 * sum(rtts) * MS / sum(call.total for call in calls)
    assert f"{share:.1f}%" in page.texts("#phases tr:has(.p-rtt) td")


def test_a_cell_lies_at_its_requests_time_and_duration(show, save):
    trace = Trace()
    for i in range(300):
        add_release(trace, 100 * S + i * S, 10 * MS if i == 211 else 200 * US << i % 10,
                    status=-5 * (i == 211))
    page = show(save(trace))
    (cell,) = page.boxes("svg .shade4")
    assert seconds_at(page, cell["left"]) <= 310.99 <= seconds_at(page, cell["right"])
    rule = page.each("svg .rule + .end", "[e.textContent, e.previousSibling"
                                         ".getBoundingClientRect().y]")
    assert cell["top"] <= dict(rule)["10 ms"] <= cell["bottom"]
    counts = re.findall(r": (\d+) requests? began", " ".join(page.texts("svg .hover")))
    assert sum(map(int, counts)) == 300


def test_a_point_on_the_chart_opens_its_waterfall(show, save):
    page = show(save(named_trace("abcde")))
    assert page.each("#r5", "e.checkVisibility()") == [False]
    page.click("svg [href='#r5'] circle")
    page.evaluate("new Promise(requestAnimationFrame)")
    assert page.each("#r5", "e.checkVisibility()") == [True]


def test_a_loss_is_marked_whatever_the_filter(show, save):
    trace, _, lost = lossy_trace()
    page = show(save(trace), "--slower-than", "1.5ms")
    assert tiles(page)["events lost"] == str(lost)
    (band,) = page.boxes("svg .loss")
    assert [seconds_at(page, band[side]) for side in ("left", "right")] == pytest.approx(
        [2.2, 2.6], abs=0.03)
    assert "Filters chose 2 of the trace's 3" in page.texts(".caveat")[0]
    assert page.texts(".request em") == ["partial"]


def test_a_reconnect_is_marked_whatever_the_filter(show):
    page = show(FIXTURES / "server-restart.dat", "--slower-than", "1s")
    assert tiles(page)["reconnects"] == "1"


def test_an_unfinished_request_is_a_lower_bound(show, save):
    trace, done = open_ended_trace()
    page = show(save(trace))
    assert page.texts(".request summary .length")[0] == "at least 2.00 s"
    assert tiles(page)["slowest complete"] == f"{done.total / MS:.2f} ms"
    assert tiles(page)["unfinished"] == "1"


@pytest.mark.parametrize("width", [1200, 400])
def test_names_stay_text(show, save, width):
    path = save(named_trace(HOSTILE_NAMES))
    page = show(path.rename(path.with_name("<i>&amp;.dat")), width=width)
    assert page.texts(".comm") == page.texts("#by-task .name") == list(HOSTILE_NAMES.values())
    assert page.texts("h1") == [page.evaluate("document.title")] == ["NFS trace: <i>&amp;.dat"]


def test_names_in_findings_and_the_chart_stay_text(show, save):
    name, trace = "</title><img>", Trace()
    for i in range(30):
        call = Rpc(trace, S + i * S, task=i, xid=i + 1, proc=name, comm=name, peer=(name, "1"))
        call.call(MS) if i else call.begin().prepare().send()
    page = show(save(trace, kernel="<u>6"))
    assert name in page.texts(".headline")[0]
    assert page.texts("svg .point title")[0].startswith(name)


def test_the_policy_stops_what_might_slip_in(show):
    page = show(FIXTURES / "example.dat")
    assert page.evaluate("""{
        const script = document.createElement("script");
        script.textContent = "window.ran = true";
        document.body.append(script);
        const image = new Image();
        image.src = "data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg'/>";
        image.decode().then(() => "loaded", () => "refused").then(end => [!!window.ran, end]);
    }""") == [False, "refused"]


def test_the_page_does_not_grow_with_the_trace(show, save):
    rng, trace = random.Random(5), Trace()
    for i in range(60000):
        add_release(trace, 10000 * S + i * 145 * MS, int(2 ** rng.uniform(0, 36)), xprt=i % 3000)
    page = show(save(trace))
    assert tiles(page)["requests"] == "60,000"
    assert len(page.each("*", "0")) < 10000
    assert "And 59,200 requests" in page.texts("#by-transport p")[0]


def test_ticks_are_not_shown_as_time(show, save):
    page = show(save(lossy_trace()[0], clock="x86-tsc"))
    assert not page.texts("svg, .request, .healthy")
    assert not re.search(r"\d [num]?s\b", page.texts("body")[0])


def test_a_trace_without_requests_is_not_called_healthy(show):
    page = show(FIXTURES / "example.dat", "--proc", "NONE")
    assert tiles(page)["requests"] == "0" and not page.texts(".healthy")
