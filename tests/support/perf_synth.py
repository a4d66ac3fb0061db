# SPDX-License-Identifier: GPL-2.0
"""Writes a synth.Trace as perf.data.

    perf = Perf(trace, pipe=True, compressed=COMPRESSED2)
    path.write_bytes(perf.to_bytes())

perf.records is the data section, a record each, for a test to change first.
"""

import ctypes
import itertools

from synth import MS, Container, encode

LOST, COMM, EXIT, FORK, SAMPLE, LOST_SAMPLES = 2, 3, 4, 7, 9, 13
ATTR, TRACING_DATA, ROUND, ID_INDEX, AUXTRACE, FEATURE = 64, 66, 68, 69, 71, 80
COMPRESSED, COMPRESSED2 = 81, 83

IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID, RAW = (1 << n for n in range(11))
IDENTIFIER = 1 << 16
USUAL = IDENTIFIER | IP | TID | TIME | CPU | PERIOD | RAW
READ_GROUP = 0x1f  # both times, ids and lost counts


class Buffer(ctypes.Structure):
    _fields_ = [("data", ctypes.c_void_p), ("size", ctypes.c_size_t), ("pos", ctypes.c_size_t)]


def zstd_flushes(parts):
    """One frame that never ends, flushed after each part, as perf writes it."""
    library = ctypes.CDLL("libzstd.so.1")
    library.ZSTD_createCCtx.restype = ctypes.c_void_p
    context = ctypes.c_void_p(library.ZSTD_createCCtx())
    for part in parts:
        room = ctypes.create_string_buffer(len(part) + len(part) // 8 + 1024)
        source = Buffer(ctypes.cast(part, ctypes.c_void_p), len(part), 0)
        target = Buffer(ctypes.addressof(room), len(room), 0)
        assert not library.ZSTD_compressStream2(context, ctypes.byref(target),
                                                ctypes.byref(source), 1)
        yield ctypes.string_at(room, target.pos)
    library.ZSTD_freeCCtx(context)


class Perf:
    """Each round reads the CPUs in turn, each a little later than the one before.

    round_ns is the time between rounds; with None there is one, and no mark of its end.
    piece is how many bytes go into one compressed record, wherever that cuts the records.
    """

    def __init__(self, trace, pipe=False, compressed=None, piece=1000, big_endian=False,
                 long_size=8, attr_size=128, sample_type=USUAL, round_ns=MS, index=True,
                 clockid=1, period=1, features=None):
        self.trace, self.pipe, self.compressed, self.piece = trace, pipe, compressed, piece
        self.dat = Container(trace, big_endian=big_endian, long_size=long_size)
        self.number, self.big_endian, self.long_size = self.dat.number, big_endian, long_size
        self.attr_size, self.sample_type = attr_size, sample_type
        self.clockid, self.period = clockid, period
        self.cpus = range(self.dat.nr_cpus)
        self.first = next(iter(self.dat.ids))
        self.features = {1: self.tracing_data(), 3: self.string("host"), 4: self.string("6.12.0"),
                         12: self.descriptions(), **(features or {})}
        self.records = [self.id_index()] * index
        self.records += [self.comm(0, pid, name) for pid, name in trace.comms.items()]
        self.records += self.rounds(round_ns)

    def words(self, *values):
        return b"".join(self.number(value, 8) for value in values)

    def ints(self, *values):
        return b"".join(self.number(value, 4) for value in values)

    def string(self, text):
        return self.dat.sized(encode(text).ljust(64, b"\0"), 4)

    def record(self, kind, body=b"", misc=0):
        return self.number(kind, 4) + self.number(misc, 2) + self.number(len(body) + 8, 2) + body

    def id_of(self, name, cpu):
        return self.dat.ids[name] * 10000 + cpu

    def fields(self, order, name, ts, cpu, pid):
        event_id = self.id_of(name, cpu) if name else 0
        values = {TID: self.ints(pid, pid), TIME: self.words(ts), CPU: self.ints(cpu, 0),
                  ID: self.words(event_id), IDENTIFIER: self.words(event_id),
                  READ: self.words(2, 11, 12, 1, 2, 0, 3, 4, 0), CALLCHAIN: self.words(3, 7, 8, 9)}
        return b"".join(values.get(bit, self.words(1)) for bit in order if self.sample_type & bit)

    def trailer(self, ts, cpu=0, pid=0):
        order = (TID, TIME, ID, STREAM_ID, CPU, IDENTIFIER)
        return self.fields(order, self.first if ts else None, ts, cpu, pid)

    def sample(self, event):
        order = (IDENTIFIER, IP, TID, TIME, ADDR, ID, STREAM_ID, CPU, PERIOD, READ, CALLCHAIN)
        raw = self.dat.payload(event)
        return self.record(SAMPLE, self.fields(order, event.name, event.ts, event.cpu, event.pid) +
                           self.dat.sized(raw + bytes((len(raw) + 4) % 8), 4))

    def comm(self, ts, pid, name):
        name = encode(name) + bytes(8 - len(name) % 8)
        return self.record(COMM, self.ints(pid, pid) + name + self.trailer(ts))

    def task(self, kind, ts, pid, parent):
        return self.record(kind, self.ints(pid, parent, pid, parent) + self.words(ts) +
                           self.trailer(ts))

    def lost(self, ts, cpu, count):
        return self.record(LOST, self.words(self.id_of(self.first, cpu), count) +
                           self.trailer(ts, cpu))

    def lost_total(self, cpu, count, misc=0):
        """As perf does, this fills in only the id."""
        return self.record(LOST_SAMPLES, self.words(count, 0, 0, 0, self.id_of(self.first, cpu)),
                           misc)

    def id_index(self):
        entries = [self.words(self.id_of(name, cpu), cpu, cpu, -1)
                   for name in self.dat.ids for cpu in self.cpus][:2000]
        return self.record(ID_INDEX, self.words(len(entries)) + b"".join(entries))

    def ring(self, cpu, totals):
        """A CPU's records with their times, less what Trace.lose() drops."""
        pending = 0
        for event in self.dat.buffers[""][cpu]:
            if any(gap.cpu == cpu and gap.start <= event.ts < gap.end for gap in self.trace.gaps):
                pending, totals[cpu] = pending + 1, totals.get(cpu, 0) + 1
                continue
            if pending:
                yield event.ts, self.lost(event.ts, cpu, pending)
            pending = 0
            yield event.ts, self.sample(event)

    def rounds(self, round_ns):
        rounds, totals = {}, {}
        for cpu in self.cpus:
            for ts, record in self.ring(cpu, totals):
                number = (ts - cpu * round_ns // len(self.cpus)) // round_ns if round_ns else 0
                rounds.setdefault(number, []).append(record)
        ends = [self.record(ROUND)] * bool(round_ns)
        return [record for number in sorted(rounds) for record in rounds[number] + ends] + [
            self.lost_total(cpu, count) for cpu, count in totals.items()]

    def record_again(self, name):
        """As a second -e does, in pipe mode: another attribute with the same samples."""
        other_id = self.words(self.id_of(name, 9999))
        samples = {self.sample(event) for event in self.trace.records if event.name == name}
        doubled = [self.record(ATTR, self.attr(name) + other_id)]
        for record in self.records:
            doubled += [record] + [record[:8] + other_id + record[16:]] * (record in samples)
        self.records = doubled

    def attr(self, name):
        bits = [18] + [25] * (self.clockid is not None)
        flags = sum(1 << (63 - bit if self.big_endian else bit) for bit in bits)
        attr = self.ints(2, self.attr_size) + self.words(
            self.dat.ids[name], self.period, self.sample_type, READ_GROUP, flags)
        attr = attr.ljust(92, b"\0") + self.ints(self.clockid or 0)
        return attr.ljust(self.attr_size, b"\1")[:self.attr_size]

    def ids(self, name):
        return self.words(*(self.id_of(name, cpu) for cpu in self.cpus))

    def descriptions(self):
        return self.ints(len(self.dat.ids), self.attr_size) + b"".join(
            self.attr(name) + self.ints(len(self.cpus)) + self.string(name) + self.ids(name)
            for name in self.dat.ids)

    def tracing_data(self):
        start = b"\x17\x08\x44tracing0.6\0" + bytes([self.big_endian, self.long_size])
        data = start + self.ints(4096) + b"".join(self.dat.metadata()[:5]) + bytes(8)
        return data + bytes(-len(data) % 8)

    def pack(self, piece):
        if self.compressed == COMPRESSED2:
            piece = self.dat.sized(piece, 8) + bytes(-len(piece) % 8)
        return self.record(self.compressed, piece)

    def data(self):
        if not self.compressed:
            return b"".join(self.records)
        end = self.record(ROUND)
        plan = []
        for is_end, records in itertools.groupby(self.records, end.__eq__):
            run = b"".join(records)
            plan += [None] if is_end else [run[i:i + self.piece]
                                           for i in range(0, len(run), self.piece)]
        packed = iter(list(zstd_flushes(filter(None, plan))))
        return b"".join(self.pack(next(packed)) if part else end for part in plan)

    def magic(self):
        return self.words(int.from_bytes(b"PERFILE2", "little"))

    def prologue(self):
        formats = self.features[1]
        return (self.magic() + self.words(16) +
                b"".join(self.record(ATTR, self.attr(name) + self.ids(name))
                         for name in self.dat.ids) +
                b"".join(self.record(FEATURE, self.words(number) + data)
                         for number, data in self.features.items() if number not in (1, 12)) +
                self.record(TRACING_DATA, self.ints(len(formats), 0)) + formats)

    def to_bytes(self, killed=False):
        """Also leaves data_start and data_end, the offsets of the records."""
        data = self.data()
        if self.pipe:
            self.data_start = len(self.prologue())
            self.data_end = self.data_start + len(data)
            return self.prologue() + data
        ids = b"".join(map(self.ids, self.dat.ids))
        each = 8 * len(self.cpus)
        attrs = b"".join(self.attr(name) + self.words(104 + i * each, each)
                         for i, name in enumerate(self.dat.ids))
        self.data_start = 104 + len(ids) + len(attrs)
        self.data_end = self.data_start + len(data)
        bitmap = sum(1 << number for number in self.features)
        head = (self.magic() + self.words(104, self.attr_size + 16, 104 + len(ids), len(attrs),
                                          self.data_start, 0 if killed else len(data), 0, 0) +
                b"".join(self.number(bitmap >> shift, self.long_size)
                         for shift in range(0, 256, 8 * self.long_size)))
        sections = [self.features[number] for number in sorted(self.features)]
        offsets = itertools.accumulate(map(len, sections),
                                       initial=self.data_end + 16 * len(sections))
        table = b"".join(self.words(offset, len(section))
                         for offset, section in zip(offsets, sections))
        return head + ids + attrs + data + (b"" if killed else table + b"".join(sections))
