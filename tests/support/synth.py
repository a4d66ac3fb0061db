# SPDX-License-Identifier: GPL-2.0
"""Writes trace.dat files from events and times that a test chooses.

    trace = Trace()
    trace.add(5 * MS, "rpc_task_begin", task_id=1, client_id=0, cpu=1, pid=42)
    path.write_bytes(trace.to_bytes(version=7, compression="zstd"))

synth_formats.py has the events; Trace.define() adds or replaces one.
synth_rpc.py writes whole requests.
"""

import ctypes
import re
import zlib
from collections import namedtuple

from synth_formats import FORMATS

US = 1000
MS = 1000 * US
S = 1000 * MS

COMMON = ("unsigned short common_type, unsigned char common_flags, "
          "unsigned char common_preempt_count, int common_pid")
SIZES = {"char": 1, "u8": 1, "bool": 1, "short": 2, "u16": 2, "int": 4, "u32": 4, "s32": 4,
         "__be32": 4, "u64": 8, "s64": 8}
SIGNED = ("int", "s32", "s64", "long", "short")

Field = namedtuple("Field", "declaration name offset size signed kind")
Record = namedtuple("Record", "ts name cpu pid instance fields")
Gap = namedtuple("Gap", "cpu start end counted")


def zstd(data):
    library = ctypes.CDLL("libzstd.so.1")
    library.ZSTD_compress.restype = ctypes.c_size_t
    room = ctypes.create_string_buffer(len(data) * 2 + 64)
    size = library.ZSTD_compress(room, ctypes.c_size_t(len(room)), data,
                                 ctypes.c_size_t(len(data)), 1)
    return room.raw[:size]


def lay_out(declarations, long_size):
    """Place C declarations such as "u32 xid, string addr, u8 daddr[28]" as a compiler would."""
    fields, offset = [], 0
    for declaration in f"{COMMON}, {declarations}".split(", "):
        c_type, name, count = re.fullmatch(r"(.+?) ?(\w+)(?:\[(\d+)\])?", declaration).groups()
        kind, unit = "array" if count else "number", SIZES.get(c_type.split()[-1], long_size)
        if c_type in ("string", "bytes"):
            element = "char" if c_type == "string" else "u8"
            declaration, kind, unit = f"__data_loc {element}[] {name}", c_type, 4
        offset += -offset % min(unit, long_size)
        size = unit * int(count or 1)
        fields.append(Field(declaration, name, offset, size, c_type in SIGNED, kind))
        offset += size
    return fields


def encode(text):
    return text.encode() if isinstance(text, str) else text


class Trace:
    def __init__(self):
        self.formats = dict(FORMATS)
        self.records = []
        self.gaps = []
        self.comms = {}

    def define(self, system, name, declarations, print_format=None):
        self.formats[name] = (system, declarations, print_format)

    def add(self, ts, name, /, cpu=0, pid=100, instance="", **fields):
        """Fields that are not given are zero or empty."""
        self.records.append(Record(ts, name, cpu, pid, instance, fields))

    def lose(self, cpu, start, end, counted=True):
        """Drop a CPU's events in [start, end) as a full buffer does. One must follow them."""
        self.gaps.append(Gap(cpu, start, end, counted))

    def to_bytes(self, **container):
        return Container(self, **container).to_bytes()


class Container:
    """options is a list of (id, bytes)."""

    def __init__(self, trace, version=7, compression="none", big_endian=False, long_size=8,
                 page_size=4096, clock="mono", options=(), chunk_pages=4, kernel="6.12.0"):
        self.trace, self.version, self.compression = trace, version, compression
        self.order, self.long_size = "big" if big_endian else "little", long_size
        self.page_size, self.clock, self.chunk_pages = page_size, clock, chunk_pages
        self.options = [(5, f"Linux host {kernel} x86_64\0".encode()), *options]
        names = sorted({record.name for record in trace.records})
        self.ids = {name: 500 + i for i, name in enumerate(names)}
        self.fields = {name: lay_out(trace.formats[name][1], long_size) for name in names}
        self.nr_cpus = max((record.cpu for record in trace.records), default=0) + 1
        self.buffers = {"": [[] for _ in range(self.nr_cpus)]}
        for record in sorted(trace.records, key=lambda record: record.ts):
            if record.instance not in self.buffers:
                self.buffers[record.instance] = [[] for _ in range(self.nr_cpus)]
            self.buffers[record.instance][record.cpu].append(record)

    def number(self, value, size):
        return (value % (1 << 8 * size)).to_bytes(size, self.order)

    def sized(self, data, size):
        return self.number(len(data), size) + encode(data)

    def format_file(self, name):
        lines = [f"\tfield:{f.declaration};\toffset:{f.offset};\tsize:{f.size};"
                 f"\tsigned:{int(f.signed)};\n" for f in self.fields[name]]
        shown = [f for f in self.fields[name][4:] if f.kind in ("number", "string")]
        specs = " ".join(f"{f.name}=%" + ("s" if f.kind == "string" else
                                          "ll" * (f.size == 8) + "ud"[f.signed]) for f in shown)
        args = "".join(f", __get_str({f.name})" if f.kind == "string" else f", REC->{f.name}"
                       for f in shown)
        print_format = self.trace.formats[name][2] or f'"{specs}"{args}'
        return (f"name: {name}\nID: {self.ids[name]}\nformat:\n{''.join(lines[:4])}\n"
                f"{''.join(lines[4:])}\nprint fmt: {print_format}\n")

    def payload(self, record):
        fields = self.fields[record.name]
        values = {"common_type": self.ids[record.name], "common_pid": record.pid, **record.fields}
        assert values.keys() <= {field.name for field in fields}, record
        data = bytearray(fields[-1].offset + fields[-1].size)
        for field in fields:
            value = values.get(field.name, 0 if field.kind == "number" else b"")
            if field.kind in ("string", "bytes"):
                dynamic = encode(value) + b"\0" * (field.kind == "string")
                value = len(dynamic) << 16 | len(data)
                data += dynamic
            raw = encode(value) if field.kind == "array" else self.number(value, field.size)
            data[field.offset:field.offset + field.size] = raw.ljust(field.size, b"\0")
        return bytes(data) + bytes(-len(data) % 4)

    def entry(self, delta, payload):
        def header(kind, bits):
            return self.number(kind << 27 | bits if self.order == "big" else bits << 5 | kind, 4)

        extend = b""
        if delta >> 27:
            extend, delta = header(30, delta % (1 << 27)) + self.number(delta >> 27, 4), 0
        if len(payload) <= 28 * 4:
            return extend + header(len(payload) // 4, delta) + payload
        return extend + header(0, delta) + self.number(len(payload) + 4, 4) + payload

    def pages(self, records):
        pages, last, lost, counted = [], 0, 0, True
        room = self.page_size - 8 - 2 * self.long_size
        for record in records:
            gaps = [gap for gap in self.trace.gaps
                    if gap.cpu == record.cpu and gap.start <= record.ts < gap.end]
            if gaps:
                lost, counted = lost + 1, gaps[0].counted
                continue
            payload = self.payload(record)
            entry = self.entry(record.ts - last, payload)
            if not pages or lost or len(pages[-1][3]) + len(entry) > room:
                pages.append((record.ts, lost, counted, bytearray()))
                entry, lost = self.entry(0, payload), 0
            pages[-1][3].extend(entry)
            last = record.ts
        return b"".join(self.page(*page) for page in pages)

    def page(self, stamp, lost, counted, data):
        flags = (1 << 31 | counted << 30) if lost else 0
        tail = self.number(lost, self.long_size) if lost and counted else b""
        page = self.number(stamp, 8) + self.number(len(data) | flags, self.long_size) + data + tail
        return page.ljust(self.page_size, b"\0")

    def header_page(self):
        start = 8 + self.long_size
        return (
            "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
            f"\tfield: local_t commit;\toffset:8;\tsize:{self.long_size};\tsigned:1;\n"
            "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
            f"\tfield: char data;\toffset:{start};\tsize:{self.page_size - start};\tsigned:0;\n")

    def metadata(self):
        """Sections 16 to 21, which version 6 holds in this order."""
        header_page, systems = self.header_page(), {}
        for name in self.ids:
            systems.setdefault(self.trace.formats[name][0], []).append(self.format_file(name))
        formats = self.number(len(systems), 4) + b"".join(
            system.encode() + b"\0" + self.number(len(files), 4) +
            b"".join(self.sized(file, 8) for file in files) for system, files in systems.items())
        comms = b"".join(b"%d %s\n" % (pid, encode(comm)) for pid, comm in self.trace.comms.items())
        headers = b"header_page\0" + self.sized(header_page, 8) + b"header_event\0" + bytes(8)
        return [headers, bytes(4), formats, bytes(4), bytes(4), self.sized(comms, 8)]

    def option(self, option_id, data):
        return self.number(option_id, 2) + self.sized(data, 4)

    def start(self):
        return bytearray(b"\x17\x08\x44tracing%d\0" % self.version +
                         bytes([self.order == "big", self.long_size]) +
                         self.number(self.page_size, 4))

    def align(self, file):
        file += bytes(-len(file) % self.page_size)

    def version_6(self):
        file = self.start() + b"".join(self.metadata()) + self.number(self.nr_cpus, 4)
        file += b"options  \0" + b"".join(self.option(*o) for o in [(4, b""), *self.options])
        links = {}
        for name in filter(None, self.buffers):
            links[name] = len(file) + 6
            file += self.option(3, bytes(8) + name.encode() + b"\0")
        file += bytes(2)
        for name, cpus in self.buffers.items():
            if name:
                file[links[name]:links[name] + 8] = self.number(len(file), 8)
            table = len(file) + 10
            file += b"flyrecord\0" + bytes(16 * self.nr_cpus) + self.sized(f"[{self.clock}]\n", 8)
            for cpu, records in enumerate(cpus):
                self.align(file)
                data = self.pages(records)
                file[table + 16 * cpu:table + 16 * cpu + 16] = (self.number(len(file), 8) +
                                                                self.number(len(data), 8))
                file += data
        return file

    def pack(self, data):
        packed = zstd(data) if self.compression == "zstd" else zlib.compress(data)
        return self.number(len(packed), 4) + self.number(len(data), 4) + packed

    def section(self, section_id, data, packed=False):
        return self.number(section_id, 2) + self.number(packed, 2) + bytes(4) + self.sized(data, 8)

    def buffer_section(self, file, name, cpus):
        """Append it, and return its BUFFER option."""
        packed, offset, table = self.compression != "none", len(file), []
        file += self.section(3, b"", packed)
        for cpu, data in enumerate(map(self.pages, cpus)):
            if not data:
                continue
            self.align(file)
            start, step = len(file), self.chunk_pages * self.page_size
            if packed:
                chunks = [self.pack(data[i:i + step]) for i in range(0, len(data), step)]
                file += self.number(len(chunks), 4)
                data = b"".join(chunks)
            file += data
            table.append(self.number(cpu, 4) + self.number(start, 8) + self.number(len(data), 8))
        file[offset + 8:offset + 16] = self.number(len(file) - offset - 16, 8)
        return (self.number(offset, 8) + f"{name}\0{self.clock}\0".encode() +
                self.number(self.page_size, 4) + self.number(len(table), 4) + b"".join(table))

    def version_7(self):
        packed = self.compression != "none"
        file = self.start() + self.compression.encode() + b"\0" + b"1" * packed + b"\0" + bytes(8)
        link = len(file) - 8
        options = [(4, f"[{self.clock}]\n\0".encode()), (8, self.number(self.nr_cpus, 4))]
        for section_id, data in enumerate(self.metadata(), 16):
            options.append((section_id, self.number(len(file), 8)))
            file += self.section(section_id, self.pack(data) if packed else data, packed)
        options += [(2, f"CPU: {cpu}\nread events: {len(records)}\n\0".encode())
                    for cpus in self.buffers.values() for cpu, records in enumerate(cpus)]

        def chain(link, options):
            file[link:link + 8] = self.number(len(file), 8)
            file.extend(self.section(0, b"".join(self.option(*o)
                                                 for o in [*options, (0, bytes(8))])))
            return len(file) - 8

        link = chain(link, options + self.options)
        chain(link, [(3, self.buffer_section(file, *buffer)) for buffer in self.buffers.items()])
        return file + self.section(15, self.pack(b"\0") if packed else b"\0", packed)

    def to_bytes(self):
        return bytes(self.version_6() if self.version == 6 else self.version_7())
