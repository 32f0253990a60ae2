"""Time two things in turn."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

BASELINES = Path(__file__).with_name("baselines.py")


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def row(job, baseline, ours, theirs):
    print(f"| {job} | {baseline} | {ours:.3g} | {theirs:.3g} | {theirs / ours:.2f} |", flush=True)


def compare(job, baseline, ours, theirs, rounds=3):
    """Each figure is the median of its rounds."""
    times = [(seconds(ours), seconds(theirs)) for _ in range(rounds)]
    row(job, baseline, *map(statistics.median, zip(*times, strict=True)))


def python(*arguments):
    """Run a process to its end, and give its peak memory in GB."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    # A child's peak counts its parent's memory at the fork, so a small process stands between.
    measure = "import os,sys;_,s,u=os.wait4(os.spawnv(os.P_NOWAIT,sys.executable,sys.argv[2:]),0);"
    measure += "os.write(int(sys.argv[1]),b'%d %d'%(os.waitstatus_to_exitcode(s),u.ru_maxrss))"
    read, write = os.pipe()
    call = [sys.executable, "-S", "-c", measure, write, sys.executable, *arguments]
    subprocess.run(list(map(str, call)), pass_fds=[write], check=True, **quiet)
    os.close(write)
    with os.fdopen(read) as answer:
        status, kilobytes = map(int, answer.read().split())
    if status not in (0, 1):
        sys.exit(f"This failed: {' '.join(map(str, arguments))[:200]}")
    return kilobytes * 1024 / 1e9


def command(*arguments):
    return python("-m", "foreread", *arguments)
