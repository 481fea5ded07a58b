"""The machines that every contestant gets: a network namespace, a shaped uplink and a cap on CPU for each."""

import contextlib
import fcntl
import os
import signal
import socket
import struct
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

HERE = Path(__file__).parent
SITES = 4
SITE_CORES = 0.2
CENTRE_CORES = 0.8
UPLINK_MBIT_S = 40
ROUND_TRIP_S = 0.020
CAP_PERIOD_US = 20_000
TUNSETIFF, IFF_TUN, IFF_NO_PI = 0x400454CA, 0x1, 0x1000


def run(*words: object) -> str:
    done = subprocess.run([str(word) for word in words], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"{' '.join(map(str, words))} failed: {done.stderr}")
    return done.stdout


def eventually(holds: Callable[[], object]) -> None:
    deadline = time.monotonic() + 180
    while not holds():
        if time.monotonic() > deadline:
            raise TimeoutError("a contestant did not start")
        time.sleep(0.1)


def listens(address: str, port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((address, port)) == 0


class Node:
    """The centre, number 1, is the namespace of this process."""

    def __init__(self, name: str, number: int, cores: float, groups: Path) -> None:
        self.name, self.address, self.cores = name, f"10.0.0.{number}", cores
        self.group = groups / name
        self.group.mkdir()
        self.tunnel = os.open("/dev/net/tun", os.O_RDWR | os.O_NONBLOCK)
        fcntl.ioctl(self.tunnel, TUNSETIFF, struct.pack("16sH22x", name.encode(), IFF_TUN | IFF_NO_PI))
        run("ip", "netns", *(("attach", name, os.getpid()) if number == 1 else ("add", name)))
        run("ip", "link", "set", name, "netns", name)
        run("ip", "-n", name, "address", "add", f"{self.address}/24", "dev", name)
        for device in ("lo", name):
            run("ip", "-n", name, "link", "set", device, "up")
        run("tc", "-n", name, "qdisc", "add", "dev", name, "root", "tbf", "rate", f"{UPLINK_MBIT_S}mbit",
            "burst", "16kb", "latency", "100ms")

    def join_group(self) -> None:
        (self.group / "cgroup.procs").write_text("0")

    def start(self, *words: object, **environment: str) -> None:
        with open(f"{self.name}.log", "a") as log:
            subprocess.Popen(["nsenter", f"--net=/run/netns/{self.name}", *map(str, words)], stdout=log, stderr=log,
                             env=os.environ | environment, preexec_fn=self.join_group)

    def cap(self, is_on: bool) -> None:
        quota_us = round(self.cores * CAP_PERIOD_US)
        if (self.group / "cpu.max").exists():
            (self.group / "cpu.max").write_text(f"{quota_us if is_on else 'max'} {CAP_PERIOD_US}")
        else:
            (self.group / "cpu.cfs_period_us").write_text(str(CAP_PERIOD_US))
            (self.group / "cpu.cfs_quota_us").write_text(str(quota_us if is_on else -1))

    def processes(self) -> list[int]:
        return [int(word) for word in (self.group / "cgroup.procs").read_text().split()]

    def stop(self) -> None:
        for process in set(self.processes()) - {os.getpid()}:
            with contextlib.suppress(ProcessLookupError):
                os.kill(process, signal.SIGKILL)
        eventually(lambda: set(self.processes()) <= {os.getpid()})

    def bytes_sent(self) -> int:
        return int(run("ip", "netns", "exec", self.name, "cat", f"/sys/class/net/{self.name}/statistics/tx_bytes"))

    def cpu_s(self) -> float:
        cpu_clocks = (~process << 3 | 2 for process in self.processes())  # As clock_getcpuclockid gives them.
        return sum(time.clock_gettime(clock) for clock in cpu_clocks)

    def peak_bytes(self) -> int:
        """The most that its largest process has held resident."""
        lines = (line for process in self.processes() for line in Path(f"/proc/{process}/status").read_text().splitlines())
        return max(int(line.split()[1]) * 1024 for line in lines if line.startswith("VmHWM:"))


class Fleet:
    def __init__(self, groups: Path) -> None:
        run("mount", "-t", "tmpfs", "none", "/run")
        # The race goes before the machine's other work.
        if (groups / "cpu.weight").exists():
            (groups / "cpu.weight").write_text("10000")
            (groups / "cgroup.subtree_control").write_text("+cpu")
        else:
            (groups / "cpu.shares").write_text("102400")
        self.centre = Node("centre", 1, CENTRE_CORES, groups)
        self.sites = [Node(f"site{k}", k + 2, SITE_CORES, groups) for k in range(SITES)]
        self.nodes = [self.centre, *self.sites]
        tunnels = [node.tunnel for node in self.nodes]
        subprocess.Popen(["chrt", "--rr", "1", sys.executable, HERE / "links.py", str(ROUND_TRIP_S / 2), *map(str, tunnels)],
                         pass_fds=tunnels)
        self.centre.join_group()
