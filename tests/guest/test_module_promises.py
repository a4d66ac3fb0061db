# SPDX-License-Identifier: GPL-2.0
"""The module's events, parameters and control files stay as programs know them, on each kernel."""

import re

import pytest

from promises import check_promises

FIELD = re.compile(r"field:(.+);\s+offset:(\d+);\s+size:(\d+);\s+signed:(\d);")


@pytest.fixture(scope="module")
def run(scenario):
    return scenario("module-promises.sh", "--no-mount")


def describe(event, text):
    """Offsets give the fields' order, so a new one can only go last."""
    for declaration, offset, size, signed in FIELD.findall(text):
        # Kernels disagree on whether a plain char is signed.
        sign = "" if "char" in declaration else " signed" if signed == "1" else " unsigned"
        if "common_" not in declaration:
            yield f"{event} offset {offset:>3} size {size}{sign}: {declaration}"
    printed = re.search(r'^print fmt: "(.*?)", ', text, re.M)[1]
    for place, pair in enumerate(printed.split(), 1):
        yield f"{event} prints {place:2} {pair}"
    for number, name in re.findall(r'\{ (\w+), "(\w+)" \}', text):
        yield f"{event} names {number} {name}"


def test_event_formats(run):
    check_promises("events", [line for path in run.work.glob("*.format")
                              for line in describe(path.stem, path.read_text())])


def test_parameters_and_control_files(run):
    types = re.findall(r"^(\w+):.*\((\w+)\)$", run.read("parameter-types"), re.M)
    check_promises("module", [*run.read("parameters").splitlines(),
                              *(f"{name} type {kind}" for name, kind in types),
                              *run.read("control-files").splitlines()])
