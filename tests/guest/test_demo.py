# SPDX-License-Identifier: GPL-2.0
"""The README's first command."""

import re
import subprocess


def test_demo_prints_the_timelines_that_it_announces(guest_script):
    done = subprocess.run([guest_script.with_name("demo")], stdin=subprocess.DEVNULL,
                          capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    fsync, disconnect = done.stdout.split("\n2. ")
    device = re.search(r"the server's disk, (\S+),", fsync)[1]
    assert re.search(r"^\S+ +fsync +/data/report +dd\[", fsync, re.MULTILINE)
    assert re.search(rf"^server_disk .*disk\s+{device}\s+under", fsync, re.MULTILINE | re.DOTALL)
    assert re.findall(r"^\S+ +(READ|WRITE) .* ok ", disconnect, re.MULTILINE) == (
        ["WRITE"] * 2 + ["READ"] * 3)
    assert "closed: injected" in disconnect
