"""Usage: python -m hard_use.capped CASE...

Makes each call under a rising cap on the address space until it succeeds, and prints all that
happens other than MemoryError or the right result.
"""

import faulthandler
import os
import resource
import sys
import traceback
from pathlib import Path

from hard_use.catalogue import IS_THOROUGH, cases, essence
from hard_use.heavy import HEAVY


def within(room, call):
    """The result of a call that may add this many bytes to the address space."""
    pages = int(Path("/proc/self/statm").read_text().split()[0])
    usual = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (pages * resource.getpagesize() + room, usual[1]))
    try:
        return call()
    finally:
        resource.setrlimit(resource.RLIMIT_AS, usual)


def climb(case):
    case.prepare(case.size.small)()  # under the cap, a first import would raise ImportError
    name, call, room = case.name, case.prepare(case.size.usual), 1 << 18
    while room < 1 << 34:
        try:
            result = within(room, call)
        except MemoryError:
            pass
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            print(f"{name}, with {room:,} bytes: {error!r:.200} in {place.name}")
        else:
            if essence(result) != essence(case.prepare(case.size.usual)()):
                print(f"{name}, with {room:,} bytes: another result")
            return
        room += room // 2
    print(f"{name}: never succeeds")


if __name__ == "__main__":
    faulthandler.enable()
    known = {case.name: case for case in HEAVY + (cases() if IS_THOROUGH else [])}
    for name in sys.argv[1:]:
        if not (child := os.fork()):  # so that no call finds the stacks and heap that another left
            climb(known[name])
            sys.stdout.flush()
            os._exit(0)
        if status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
            print(f"{name}: the process ended with status {status}", flush=True)
