# SPDX-License-Identifier: GPL-2.0
"""Lists of what programs may rely on, one item a line. See docs/reference/compatibility.md."""

import os
from pathlib import Path

LISTS = Path(__file__).resolve().parents[1] / "promised"


def check_promises(name, offered):
    """The list must be exactly what is on offer. PIN=1 adds to it, and nothing removes a line."""
    path = LISTS / f"{name}.txt"
    promised = set(path.read_text().splitlines())
    if os.environ.get("PIN") == "1":
        promised |= set(offered)
        path.write_text("".join(f"{line}\n" for line in sorted(promised)))
    assert promised, f"{path} is empty"
    broken = sorted(promised - set(offered))
    assert not broken, f"{path} promises what is no longer so:\n" + "\n".join(broken)
    unpinned = sorted(set(offered) - promised)
    assert not unpinned, (f"{path} lacks what is new; add it by running this test with PIN=1:\n"
                          + "\n".join(unpinned))
