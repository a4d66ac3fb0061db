# SPDX-License-Identifier: GPL-2.0
"""Options and reporting for the whole test suite."""


def pytest_addoption(parser):
    parser.addoption("--kernel", action="append", metavar="VERSION|DIR",
                     help="run the guest tests on this kernel only (repeatable)")


def pytest_unconfigure(config):
    """End the run with a line of totals."""
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or hasattr(config, "workerinput"):
        return

    def count(*outcomes):
        return sum(len(reporter.stats.get(outcome, [])) for outcome in outcomes)

    line = f"{count('passed')} passed, {count('failed', 'error')} failed"
    if count("skipped"):
        line += f", {count('skipped')} skipped"
    reporter.write_line(line)
