# SPDX-License-Identifier: GPL-2.0
"""Reads a Perfetto trace by the rules of perfetto_trace.proto, and asserts that they hold.

- A Trace is a sequence of TracePackets, each with a sequence id.
- A track's uuid is not 0, and is described once, before its first event.
- Events are taken in order of time, and in the file's order where that ties.
- An END closes the latest open BEGIN of its track.
- Tracks of one name are shown as one.
- Strings are UTF-8.
"""

from collections import defaultdict
from dataclasses import dataclass, field

BEGIN, END, INSTANT = 1, 2, 3

# Field number: name, and a type or a message.
ANNOTATION = {3: ("uint_value", int), 4: ("int_value", int), 6: ("string_value", str),
              10: ("name", str)}
EVENT = {4: ("debug_annotations", ANNOTATION), 9: ("type", int), 11: ("track_uuid", int),
         23: ("name", str)}
PACKET = {8: ("timestamp", int), 10: ("trusted_packet_sequence_id", int),
          11: ("track_event", EVENT), 13: ("sequence_flags", int),
          60: ("track_descriptor", {1: ("uuid", int), 2: ("name", str)})}
TRACE = {1: ("packet", PACKET)}
REPEATED = ("packet", "debug_annotations")


@dataclass
class Slice:
    name: str
    start: int
    args: dict
    lane: int
    end: int = None
    children: list = field(default_factory=list)


def varint(data, at):
    value = shift = 0
    while True:
        value |= (data[at] & 0x7f) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            assert value < 1 << 64
            return value, at


def decode(data, fields):
    message, at = {}, 0
    while at < len(data):
        tag, at = varint(data, at)
        name, kind = fields[tag >> 3]
        assert tag & 7 == (0 if kind is int else 2)
        value, at = varint(data, at)
        if kind is not int:
            content, at = data[at:at + value], at + value
            value = content.decode() if kind is str else decode(content, kind)
        if name in REPEATED:
            message.setdefault(name, []).append(value)
        else:
            assert name not in message
            message[name] = value
    assert at == len(data)
    return message


def arguments(event):
    args = {}
    for annotation in event.get("debug_annotations", []):
        name = annotation.pop("name")
        ((kind, value),) = annotation.items()
        args[name] = value - (1 << 64) if kind == "int_value" and value >> 63 else value
    return args


def load(data):
    """Each shown track's name, with its outermost slices in order."""
    names, events = {}, []
    for packet in decode(data, TRACE)["packet"]:
        assert packet["trusted_packet_sequence_id"]
        if track := packet.get("track_descriptor"):
            assert track["uuid"] and track["uuid"] not in names
            names[track["uuid"]] = track["name"]
        if event := packet.get("track_event"):
            assert event["track_uuid"] in names and packet["timestamp"] < 1 << 63
            events.append((packet["timestamp"], event))

    tracks, stacks = defaultdict(list), defaultdict(list)
    for ts, event in sorted(events, key=lambda pair: pair[0]):
        lane = event["track_uuid"]
        stack = stacks[lane]
        if event["type"] == END:
            stack.pop().end = ts
            continue
        assert event["type"] in (BEGIN, INSTANT)
        new = Slice(event["name"], ts, arguments(event), lane)
        (stack[-1].children if stack else tracks[names[lane]]).append(new)
        if event["type"] == BEGIN:
            stack.append(new)
        else:
            new.end = ts
    return dict(tracks)
