# SPDX-License-Identifier: GPL-2.0
"""The README's first command."""

import re
import subprocess


def test_demo_prints_the_timelines_that_it_announces(guest_script):
    done = subprocess.run([guest_script.with_name("demo")], stdin=subprocess.DEVNULL,
                          capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert re.findall(r"^[\d.]+ +(READ|WRITE) .* ok ", done.stdout, re.MULTILINE) == (
        ["WRITE"] * 2 + ["READ"] * 3)
    assert "closed: injected" in done.stdout
