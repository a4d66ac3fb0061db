# SPDX-License-Identifier: GPL-2.0
"""An archive or a saved mail reads like the captures in it."""

import base64
import bz2
import gzip
import lzma
import quopri
import random
import subprocess
import zipfile

import pytest

from packing import mail, mailbox, message, tar, zipped
from printed import READ_STEPS, calls, steps_of, text_of
from running import FIXTURES
from synth import zstd

TEXT = text_of(calls(3))
NOISE = {"README": b"See the trace.\n", "empty": b"", "core": random.Random(1).randbytes(5000),
         "messages": b"[   12.000001] nfs: server a not responding\n", "off": b"# tracer: nop\n"}


def with_html(body):
    result = message(body, cte="quoted-printable")
    result.add_alternative(f"<pre>\n{text_of(calls(1, 9)).decode()}</pre>", subtype="html")
    return bytes(result)


def forwarded(body):
    result = message()
    result.add_attachment(message(body, cte="base64"))
    return bytes(result)


def quoted(text, first, last):
    return b"".join(b"> " + line for line in text.splitlines(True)[first:last])


PACKINGS = {
    "xz": lzma.compress,
    "bzip2": lambda data: bz2.compress(data, 1),
    "gzip twice": lambda data: gzip.compress(gzip.compress(data)),
    "tar": lambda data: tar({**NOISE, "a/trace": data, "last": b"?"}),
    "tar.gz": lambda data: gzip.compress(tar({"trace": data})),
    "tar.zst": lambda data: zstd(tar({"trace": data})),
    "tar.xz": lambda data: lzma.compress(tar({"trace": data})),
    "zip": lambda data: zipped({**NOISE, "trace": data}),
    "nested": lambda data: zipped({"a.tar.bz2": bz2.compress(tar({"t.gz": gzip.compress(data)}))}),
    "attachment": lambda data: mail(files={**NOISE, "trace.xz": lzma.compress(data)}),
    "pasted base64": lambda data: base64.encodebytes(gzip.compress(data)),
}

MAILS = {
    "plain": mail,
    "quoted-printable": lambda text: mail(text, cte="quoted-printable"),
    "base64": lambda text: mail(text, cte="base64"),
    "crlf": lambda text: mail(text, cte="quoted-printable").replace(b"\n", b"\r\n"),
    "latin-1 blanks": lambda text: mail(text.replace(b"  ", "\xa0 ".encode()), charset="latin-1"),
    "with html": with_html,
    "no newline before the boundary": lambda text: mail(text, NOISE).replace(b"2\n\n--", b"2\n--"),
    "forwarded": forwarded,
    "pasted quoted-printable": lambda text: b"It hangs:\n\n" + quopri.encodestring(text),
    "pasted headers": lambda text: b"From: a\nSubject: b\n" + text.replace(b"\n", b"\n\n", 3),
    "thread": lambda text: gzip.compress(mailbox(
        mail(text, cte="base64"), mail(quoted(text, 4, 15), cte="quoted-printable"), mail())),
    "quotes its attachment": lambda text: mail(quoted(text, 5, 20), {"trace.txt": text}),
}


@pytest.mark.parametrize("capture", ["text", "example.dat", "perf/plain.data"])
@pytest.mark.parametrize("packing", PACKINGS)
def test_a_packed_capture(reader, save, packing, capture):
    data = TEXT if capture == "text" else (FIXTURES / capture).read_bytes()
    expected = reader.json(save(data))
    packed = PACKINGS[packing](data)
    assert expected.requests
    for result in reader.json(save(packed)), reader.json("-", stdin=packed):
        assert (result.raw, result.stderr) == (expected.raw, "")


@pytest.mark.parametrize("kind", MAILS)
def test_a_trace_in_a_mails_body(reader, save, kind):
    data = MAILS[kind](TEXT)
    for result in reader.json(save(data)), reader.json("-", stdin=data):
        assert [(r["state"], steps_of(r)) for r in result.requests] == [
            ("complete", READ_STEPS)] * 3


@pytest.mark.parametrize("pack", [tar, zipped, lambda files: mail(files=files)])
def test_a_client_and_its_server_are_joined(reader, save, pack):
    client, server = FIXTURES / "join/rdma-6.12.dat", FIXTURES / "join/rdma-6.12-server.dat"
    path = save(pack({"client.dat": client.read_bytes(), **NOISE, "s.dat": server.read_bytes()}))
    result = reader.json(path)
    assert any(request.get("server") for request in result.requests)
    assert result.requests == reader.json(client, server).requests
    assert f"{path}:s.dat" in result.stdout


def test_a_capture_beside_its_report_counts_once(reader, save):
    capture = FIXTURES / "example.dat"
    report = subprocess.run(["trace-cmd", "report", capture], capture_output=True).stdout
    path = save(tar({"report": report, "trace.dat": capture.read_bytes(), "copy": report}))
    assert reader.json(path).raw == reader.json(capture).raw


@pytest.mark.parametrize("pack, words", [
    (tar, "it is an archive, but"), (lambda files: mail(files=files), "it is mail, but"),
    (lambda files: lzma.compress(files["README"]), "it is compressed, but")])
def test_no_capture_inside(reader, save, pack, words):
    path = save(pack(NOISE))
    assert f"{path}: {words}" in reader.run(path, status=1).stderr


@pytest.mark.parametrize("pack", [
    lzma.compress, lambda data: tar({"t": data}), lambda data: zipped({"t": data}),
    lambda data: gzip.compress(tar({"t": data}))], ids=["xz", "tar", "zip", "tar.gz"])
def test_a_cut_archive_gives_its_start(reader, save, pack):
    packed = pack(text_of(calls(1000)))
    result = reader.json(save(packed[:len(packed) * 3 // 4]), status=1)
    assert "cut short" in result.stderr
    assert len(result.requests) > 200
    assert all(steps_of(request) == READ_STEPS for request in result.requests[:-1])


def test_a_cut_between_two_files_is_reported(reader, save):
    packed = tar({"first": TEXT, "second": TEXT})
    result = reader.json(save(packed[:packed.index(b"second") + 100]), status=1)
    assert [request["state"] for request in result.requests] == ["complete"] * 3


@pytest.mark.parametrize("pack", [
    lambda data: zipped({"t": data}, zipfile.ZIP_STORED),
    lambda data: gzip.compress(tar({"t": data}), 0)], ids=["zip", "tar.gz"])
def test_a_changed_digit_leaves_no_request_complete(reader, save, pack):
    packed = pack(text_of(calls(200))).replace(b"100.001050", b"100.001040")
    result = reader.json(save(packed), status=1)
    assert {request["state"] for request in result.requests} == {"partial"}


@pytest.mark.parametrize("pack", [gzip.compress, lzma.compress])
def test_a_part_that_cannot_be_unpacked_is_named_and_the_rest_is_read(reader, save, pack):
    path = save(mail(TEXT, {"server.dat": pack(TEXT)[:20]}))
    result = reader.json(path, status=1)
    assert f"{path}:server.dat: offset" in result.stderr
    assert [request["state"] for request in result.requests] == ["complete"] * 3


def test_packing_without_end_is_refused(reader, save):
    data = TEXT
    for _ in range(9):
        data = zipped({"a": data})
    assert "packed more than 8 times" in reader.run(save(data), status=1).stderr


def test_a_files_name_is_only_text(reader, save, tmp_path):
    path = save(tar({"../\33[2Jout": TEXT + b"Why?\n"}))
    assert f"{path}:../?[2Jout: 1 line" in reader.run(path, cwd=tmp_path).stderr
    assert list(tmp_path.iterdir()) == [path]


def test_no_room_to_unpack(reader, save):
    result = reader.run(save(lzma.compress(TEXT)), status=1, env={"TMPDIR": "/dev/null"})
    assert "cannot unpack it in /dev/null" in result.stderr


@pytest.mark.parametrize("library, packed, name", [
    ("libarchive.so.13", lzma.compress(TEXT), "needs libarchive"),
    ("libgmime-3.0.so.0", mail(TEXT, cte="base64"), "needs GMime")], ids=["libarchive", "GMime"])
def test_a_library_that_is_missing_is_named(reader, save, tmp_path, library, packed, name):
    (tmp_path / library).write_bytes(b"")
    broken = {"LD_LIBRARY_PATH": str(tmp_path)}
    assert name in reader.run(save(packed), status=1, env=broken).stderr
    for readable in gzip.compress(TEXT), mail(TEXT):
        assert len(reader.json(save(readable), env=broken).requests) == 3
