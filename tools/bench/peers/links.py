"""The network's core: passes each packet on to its node, late. It stands in for netem, which some kernels lack.

Usage: links.py DELAY-S FD...     The tunnel of the node at 10.0.0.k is the k-th descriptor.
"""

import collections
import contextlib
import os
import select
import sys
import time

LAST_BYTE_OF_DESTINATION = 19


def forward(delay_s: float, tunnels: list[int]) -> None:
    in_flight: collections.deque[tuple[float, bytes]] = collections.deque()
    while True:
        wait_s = max(0, in_flight[0][0] - time.monotonic()) if in_flight else None
        for tunnel in select.select(tunnels, [], [], wait_s)[0]:
            with contextlib.suppress(BlockingIOError):
                while True:
                    in_flight.append((time.monotonic() + delay_s, os.read(tunnel, 2048)))
        while in_flight and in_flight[0][0] <= time.monotonic():
            packet = in_flight.popleft()[1]
            if packet[0] >> 4 == 4 and 1 <= (node := packet[LAST_BYTE_OF_DESTINATION]) <= len(tunnels):
                os.write(tunnels[node - 1], packet)


if __name__ == "__main__":
    forward(float(sys.argv[1]), [int(word) for word in sys.argv[2:]])
