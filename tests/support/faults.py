# SPDX-License-Identifier: GPL-2.0
"""The faults that tests/guest/scenarios/faults.sh injects, and what explain must say of each.

Every fault is also a look-alike of all the others, and must raise none of their findings.
"""

import json
import subprocess

# The finding that names each fault, if one does.
CAUSES = {
    "disk_ext4": "server_disk",
    "disk_xfs": "server_disk",
    "freeze": "server_frozen",
    "directory_lock": "server_lock",
    "cpu_hog": "server_cpu",
    "mountd": "server_upcall",
    "loss": "packet_loss",
    "delay": None,
    "file_lock": "file_lock",
    "delegation": "delegation_recall",
    "id_mapper": "client_upcall",
    "dirty_limit": "dirty_throttling",
    "noac": "chatty",
    "slots": "session_slots",
    "healthy": None,
    "grace": "state_recovery",
}

# An emulated guest on a busy host really can be short of CPU, and any quick loop is chatty.
NOT_RULED_OUT = {None, "server_cpu", "chatty"}


def explain(reader, folder, source, fault):
    """The first finding of each kind, in the time of a fault that was recorded into a folder."""
    since, until = (folder / fault / "window").read_text().split()
    output = subprocess.check_output([
        reader, "explain", "--format", "json", "--since", since, "--until", until,
        folder / f"{source}-client.dat", folder / f"{source}-server.dat"])
    return {record["kind"]: record for record in map(json.loads, reversed(output.splitlines()))
            if record["type"] == "finding"}


def check_cause(found, fault):
    kind = CAUSES[fault]
    assert kind is None or kind in found, list(found)
    assert set(found) & set(CAUSES.values()) <= {kind, *NOT_RULED_OUT}


def check_evidence(found, folder, fault):
    kind = CAUSES[fault]
    if kind == "server_disk":
        assert found[kind]["evidence"]["device"] == (folder / fault / "device").read_text().strip()
    if kind in ("server_lock", "server_cpu", "session_slots"):
        assert "culprit" in found[kind]["evidence"]["culprit"]
