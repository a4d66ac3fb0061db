# SPDX-License-Identifier: GPL-2.0
"""--source bpf beside the module, at an address change and a refused TLS handshake."""

import pytest

# RPC-with-TLS came in 6.5.
pytestmark = pytest.mark.kernels(never=["5.10", "6.1"])


@pytest.fixture(scope="module")
def run(scenario):
    return scenario("bpf-faults.sh", "--no-mount", args=["closes"],
                    needs=["DEBUG_INFO_BTF_MODULES"])


def connections(run, name, port):
    return [conn for conn in run.records(f"{name}.out", "connection")
            if conn["peer"].endswith(f":{port}")]


def causes(run, name, port):
    return [conn["close_cause"] for conn in connections(run, name, port)]


def test_an_address_change_is_no_device_removal(run):
    found = causes(run, "bpf", 20049)
    assert (found[0], found[-1]) == ("address_change", "unmount")
    assert "device_removal" not in found


def test_each_refused_handshake_is_one_failed_attempt(run):
    handshakes = run.read("handshakes.trace").count("rpc_tls_not_started")
    assert run.outcome("tls-mount")[0] != 0 and handshakes
    assert causes(run, "bpf", 2049) == ["connect_failed"] * handshakes


@pytest.mark.parametrize("port", [20049, 2049])
def test_the_connections_are_those_of_the_module(run, port):
    ours, theirs = ([(conn["xprt"], conn["generation"], conn["close_cause"], conn["close_detail"])
                     for conn in connections(run, name, port)] for name in ("bpf", "module"))
    assert ours == theirs
