# SPDX-License-Identifier: GPL-2.0
"""A shell in a real terminal, made by tmux."""

import subprocess
import time


class Terminal:
    def __init__(self, folder, env, width=80, height=24):
        self.command = ["tmux", "-u", "-f", "/dev/null", "-S", str(folder / "tmux.socket")]
        self.env = env
        self.tmux("new-session", "-d", "-x", width, "-y", height, "-c", folder,
                  "env", "PS1=prompt> ", "sh")
        self.wait_for("prompt>")

    def tmux(self, *arguments):
        return subprocess.check_output([*self.command, *map(str, arguments)], text=True,
                                       env=self.env)

    def close(self):
        """A hang-up during LeakSanitizer's last check would leave a program spinning."""
        subprocess.run(["pkill", "-KILL", "--parent", self.property("pane_pid")])
        self.tmux("kill-server")

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def resize(self, width, height):
        self.tmux("resize-window", "-x", width, "-y", height)

    def property(self, name):
        return self.tmux("display-message", "-p", f"#{{{name}}}").strip()

    def wait_for(self, wanted):
        """Returns the screen's lines once it has a text, or satisfies a function of its lines."""
        deadline = time.monotonic() + 30
        while True:
            screen = self.tmux("capture-pane", "-p")
            lines = screen.splitlines()
            if wanted(lines) if callable(wanted) else wanted in screen:
                return lines
            assert time.monotonic() < deadline, f"waiting for {wanted}:\n{screen}"
            time.sleep(0.02)
