# SPDX-License-Identifier: GPL-2.0
"""Parse the text that tracefs, trace-cmd and perf print, without trace-reader."""

import re

LINE = re.compile(r"\s(\d+\.\d+): +(?:\w+:)?(\w+): *(.*)")
STOCK_TASK = re.compile(r"task:(\w+)@(\w+)")


class Event:
    """One line.  Its name=value pairs are attributes, as numbers where possible."""

    def __init__(self, time, name, text):
        self.time, self.name, self.text = float(time), name, text
        self.fields = {key: number(value) for key, value in re.findall(r"(\w+)=(\S*)", text)}
        if stock := STOCK_TASK.match(text):
            task, client = (int(part, 16) for part in stock.groups())
            self.fields.update(task_id=task, client_id=-1 if client == 0xffffffff else client)

    def __getattr__(self, field):
        try:
            return self.fields[field]
        except KeyError:
            raise AttributeError(f"no {field} in {self}") from None

    def __repr__(self):
        return f"{self.name}: {self.text}"

    def values(self, names):
        return tuple(getattr(self, name) for name in names.split())

    @property
    def task(self):
        return self.client_id, self.task_id


class Trace(list):
    def select(self, pattern=r"xprt_(op|conn)_\w+", **fields):
        """The events whose name matches and whose fields have these values."""
        return Trace(event for event in self if re.fullmatch(pattern, event.name)
                     and fields.items() <= event.fields.items())

    def one(self, pattern, **fields):
        events = self.select(pattern, **fields)
        assert len(events) == 1, events
        return events[0]

    def values(self, names):
        return [event.values(names) for event in self]

    def story(self, **fields):
        """The connection events, without those that may come any number of times."""
        events = self.select(r"xprt_(op_(connect|close|destroy|inject_dsc)|conn_\w+)", **fields)
        return [(event.name.split("_", 2)[2], event.generation) for event in events
                if event.name not in ("xprt_conn_state", "xprt_conn_qp_event")]


def number(text):
    try:
        return int(text, 0)
    except ValueError:
        return text


def load(run, name):
    """The events in a scenario's NAME.trace."""
    matches = map(LINE.search, run.read(f"{name}.trace").splitlines())
    return Trace(Event(*match.groups()) for match in matches if match)


def status(run, name):
    """What save_status wrote, by the name of the status file."""
    return dict(line.split(": ", 1) for line in run.read(f"{name}.status").splitlines())
