# SPDX-License-Identifier: GPL-2.0
"""Real shells, on a terminal, complete what the reader takes and nothing else."""

import os
import pty
import re
import select
import subprocess

import pytest

import help_text

FILES = {"a.dat", "b.data"}

# Each binds Ctrl-O to "insert every match", and the command prints its arguments.
SET_UP = {
    "bash": r"""
        BASH_COMPLETION_USER_DIR=$HOME
        . /usr/share/bash-completion/bash_completion
        bind '"\C-o": insert-completions'
    """,
    "zsh": r"""
        fpath=(~/completions $fpath)
        autoload -U compinit && compinit -u -D
        zle -C all-matches complete-word _generic
        zstyle ':completion:all-matches::::' completer _all_matches _complete
        zstyle ':completion:all-matches:*' insert true
        bindkey -e '^O' all-matches
    """,
}
COMMON_SET_UP = """
    trace-reader() { printf '<%s>' "$@"; printf '=%s=' end; }
    PS1='ready> '
    unset HISTFILE
"""


class Shell:
    def __init__(self, name, home):
        (home / "completions").mkdir()
        (home / "completions" / {"bash": "trace-reader", "zsh": "_trace-reader"}[name]).write_text(
            help_text.run("completion", name).stdout)
        (home / f".{name}rc").write_text(SET_UP[name] + COMMON_SET_UP)
        (home / "work").mkdir()
        for file in FILES:
            (home / "work" / file).touch()
        self.terminal, other_end = pty.openpty()
        self.process = subprocess.Popen(
            ["setsid", "--ctty", name, "-i"], stdin=other_end, stdout=other_end, stderr=other_end,
            cwd=home / "work", env={"HOME": home, "PATH": os.environ["PATH"], "TERM": "dumb"})
        os.close(other_end)
        self.read_until("ready> ")

    def read_until(self, pattern):
        text = ""
        while not re.search(pattern, text, re.DOTALL):
            assert select.select([self.terminal], [], [], 120)[0], text
            text += os.read(self.terminal, 65536).decode()
        return text

    def complete(self, line, key="\x0f"):
        """The words that stand in place of the last one, after the key."""
        os.write(self.terminal, f"trace-reader {line}{key}\n".encode())
        words = re.findall(r"<([^<>\r\n\b]*)>", self.read_until("=end=.*ready> "))
        return set(words[line.count(" "):]) - {""}

    def close(self):
        os.close(self.terminal)
        self.process.wait()


@pytest.fixture(scope="module", params=SET_UP)
def shell(request, tmp_path_factory):
    session = Shell(request.param, tmp_path_factory.mktemp(request.param))
    yield session
    session.close()


def offered_options(shell, line):
    return {word.rstrip("=") for word in shell.complete(f"{line} --".lstrip())}


def test_the_first_word_is_a_command_or_a_file(shell):
    assert shell.complete("") == help_text.commands() | FILES
    assert shell.complete("--force -f json ") == help_text.commands() | FILES


def test_each_command_has_the_options_of_its_help(shell):
    for command in help_text.commands():
        assert offered_options(shell, command) == set(help_text.options(command)), command


def test_timelines_have_the_options_that_apply_to_them(shell):
    def sample(option):
        value = help_text.options()[option][1]
        values = ([re.sub("=$", "=1s", word) for word in sorted(help_text.choices(option))]
                  + [{"DURATION": "1s", "SIZE": "1M"}.get(value, "1")])
        needs = ["--format", "csv"] if option == "--of" else []
        return [*needs, option, values[0]] if value else [option]

    assert offered_options(shell, "") == {
        option for option in help_text.options() if help_text.applies("", *sample(option))}


def test_each_value_has_its_choices(shell):
    for command in help_text.commands():
        for option, (letter, value, _) in help_text.options(command).items():
            if option in ("--format", "--pid") or not value:
                continue
            expected = FILES if value in ("FILE", "PATH", "DIR") else help_text.choices(option)
            for word in filter(None, (option, letter)):
                assert shell.complete(f"{command} {word} ") == expected, (command, word)


def test_each_command_has_its_own_formats(shell):
    for command in ["", *help_text.commands()]:
        if "--format" in help_text.options(command):
            assert shell.complete(f"{command} --format ".lstrip()) == {
                name for name in help_text.choices("--format")
                if help_text.applies(command, "--format", name)}, command


def test_pid_is_a_process(shell):
    assert str(shell.process.pid) in shell.complete("record --pid ")


def test_a_flag_takes_no_value(shell):
    for option, (_, value, _) in help_text.options().items():
        if not value and option not in ("--help", "--version"):
            assert shell.complete(f"{option} stats --by pe", "\t") == {"peer"}, option


@pytest.mark.parametrize("line, word", [
    ("exp", "explain"),
    ("explain a", "a.dat"),
    ("a.dat b", "b.data"),
    ("a.dat ex", "ex"),
    ("doctor a", "a"),
    ("enable xprt_o", "xprt_op"),
    ("--format=ht", "--format=html"),
    ("--comm stats -f ht", "html"),
    ("-g op stats -f ht", "ht"),
    ("--group op,co", "op,conn"),
    ("stats --by proc,pe", "proc,peer"),
    ("record --trigger error,di", "error,disconnect"),
    ("--where hos", "host="),
    ("completion z", "zsh"),
    ("record --trigger sl", "slow="),
    ("record --ring=1M -o x -- sha256s", "sha256sum"),
    ("record -o x -- trace-reader exp", "explain"),
])
def test_tab(shell, line, word):
    assert shell.complete(line, "\t") == {word}
