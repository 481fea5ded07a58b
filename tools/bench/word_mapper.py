#!/usr/bin/env python3
"""The mapper of streaming.sh: a line for each word."""
import sys


def main() -> None:
    write = sys.stdout.write
    for line in sys.stdin:
        for word in line.split():
            write(f"{word}\t1\n")


main()
