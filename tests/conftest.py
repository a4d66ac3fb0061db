# SPDX-License-Identifier: GPL-2.0
"""Options and reporting for the whole test suite."""


def pytest_addoption(parser):
    parser.addoption("--kernel", action="append", metavar="VERSION|debug|DIR",
                     help="run the guest tests on this kernel only (repeatable)")
    parser.addoption("--all-kernels", action="store_true",
                     help='run the guest tests that have a "kernels" mark on every kernel')
    parser.addoption("--debug-kernel", action="store_true",
                     help="run only the tests that take a kernel, on the debug one, and the soak")
    parser.addoption("--soak-minutes", type=int, default=15, metavar="N",
                     help="how long the soak lasts (default 15)")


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
