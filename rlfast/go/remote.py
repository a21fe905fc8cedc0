"""A GTP engine in another process, which may die or hang."""

import contextlib
import os
import queue
import shlex
import shutil
import signal
import subprocess
import threading
import time
from collections.abc import Sequence

from rlfast.go.gtp import GtpError

_MAX_ANSWER = 1 << 16  # characters; the longest real one lists a board's points
_GRACE = 1.0  # seconds for an engine to quit by itself


class EngineFailure(OSError):
    """An engine died, hung or did not speak GTP."""


def find_program(name: str) -> str | None:
    """A program's path. Debian keeps GNU Go in /usr/games, which is not on every PATH."""
    name = os.path.expanduser(name)  # noqa: PTH111  (a Path would drop a leading "./")
    return shutil.which(name) or shutil.which(name, path="/usr/games")


class GtpProcess:
    """A running engine, which has ``timeout`` seconds for each answer. No shell is run."""

    def __init__(self, words: Sequence[str], timeout: float) -> None:
        if not words or (program := find_program(words[0])) is None:
            raise FileNotFoundError(f"there is no program to run in {shlex.join(words)!r}")
        self._timeout = timeout
        self._process = subprocess.Popen(
            [program, *words[1:]],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,  # so that a wrapper script's children can be ended with it
        )
        self._lines: queue.Queue[str] = queue.Queue()
        threading.Thread(target=self._read, daemon=True).start()

    def ask(self, command: str) -> str:
        """The answer to a command.

        Raises:
            GtpError: The engine refused the command.
            EngineFailure: It died, hung or said something else.
        """
        assert self._process.stdin is not None
        try:
            print(command, file=self._process.stdin, flush=True)
        except OSError:
            raise EngineFailure(f"it died before {command!r}") from None
        deadline = time.monotonic() + self._timeout
        answer = ""
        while not answer.endswith("\n\n"):
            try:
                line = self._lines.get(timeout=max(deadline - time.monotonic(), 0))
            except queue.Empty:
                raise EngineFailure(f"no answer to {command!r} in {self._timeout:g} s") from None
            if not line:
                raise EngineFailure(f"it died at {command!r}")
            answer += line if answer else line.lstrip()
            if answer[:1] not in "=?" or len(answer) > _MAX_ANSWER:
                raise EngineFailure(f"its answer to {command!r} is not GTP: {answer!r:.60}")
        if answer[0] == "?":
            raise GtpError(answer[1:].strip())
        return answer[1:].strip()

    def close(self) -> None:
        """Ask the engine to quit, and end it if it does not."""
        assert self._process.stdin is not None
        with contextlib.suppress(OSError), self._process.stdin as commands:
            commands.write("quit\n")
        try:
            self._process.wait(_GRACE)
        except subprocess.TimeoutExpired:
            if hasattr(os, "killpg"):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.kill()
            self._process.wait()

    def _read(self) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as output:
            # An engine that floods its output is cut off, rather than filling the memory.
            while self._lines.qsize() < 1000 and (line := output.readline(_MAX_ANSWER)):
                self._lines.put(line)
        self._lines.put("")
