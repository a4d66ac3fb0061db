# SPDX-License-Identifier: GPL-2.0
"""Prometheus's own checker, and a strict reading of its text format."""

import functools
import re
import subprocess

from running import ROOT

# Installing the package would start a server, so only the two programs are unpacked.
FETCH = """
. scripts/lib/common.sh
. scripts/lib/debian.sh
fetch() {
    unpack_packages all prometheus
    mv all/usr/bin/promtool all/usr/bin/prometheus .
    rm -r all
}
cached prometheus fetch
"""
LABEL = r'(\w+)="((?:[^"\\\n]|\\["\\n])*)"'
SAMPLE = re.compile(rf"xprt_trace_(\w+)(?:\{{((?:{LABEL},?)+)\}})? (?P<value>[\d.]+)")


@functools.cache
def folder():
    return subprocess.run(["bash", "-c", FETCH], cwd=ROOT, stdout=subprocess.PIPE, text=True,
                          check=True).stdout.strip()


def promtool():
    return f"{folder()}/promtool"


def prometheus():
    return f"{folder()}/prometheus"


def check_metrics(text):
    done = subprocess.run([promtool(), "check", "metrics"], input=text, capture_output=True,
                          text=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")


class Metrics:
    """promtool lets a series appear twice, which node_exporter does not."""

    def __init__(self, text):
        assert text.endswith("\n")
        self.samples = {}
        for line in text[:-1].split("\n"):
            if not line.startswith("#"):
                match = SAMPLE.fullmatch(line)
                labels = frozenset((name, re.sub(r"\\(.)", r"\1", value))
                                   for name, value in re.findall(LABEL, match[2] or ""))
                assert (match[1], labels) not in self.samples, line
                self.samples[match[1], labels] = float(match["value"])

    def select(self, name, **labels):
        return [(dict(found), value) for (family, found), value in self.samples.items()
                if family == name and found >= labels.items()]

    def by(self, label, name, **labels):
        return {found.get(label): value for found, value in self.select(name, **labels)}

    def value(self, name, **labels):
        ((_, value),) = self.select(name, **labels)
        return value
