#!/usr/bin/env python3
"""Holds README.md and docs/ to the program. Usage: docs_test.py GRIDFOLD [unittest's options]

The examples of api.md, cookbook.md and programs.md are run by the suites api_clients, sql and programs.
"""
import contextlib
import functools
import itertools
import os
import random
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
README = ROOT / "README.md"
PAGES = [README, *sorted(ROOT.glob("docs/*.md"))]
GRIDFOLD = Path(sys.argv.pop(1)).resolve() if len(sys.argv) > 1 else sys.exit(__doc__)
PATIENCE_S = 60  # For one page's examples; only a failure takes so long.

FENCE = re.compile(r"^```(\w*) ?(.*)\n((?s:.*?))^```$", re.M)
SPAN = re.compile(r"`([^`]+)`")
LINK = re.compile(r"\]\(([^)\s]+)\)")

# What differs between two runs of an example. All else must be as shown, to the letter.
VARYING = re.compile(r"""(?<=\ in\ )[\d.]+\ \w?s\b | (?<=\()[\d.]+\ \w?s(?=\))  # how long it took
                       | [\d.]+\ k?B(?=\ sent)
                       | (?<=since\ )[\dT:-]+Z
                       | (?<=reserves\ )\S+""", re.X)


class Block(NamedTuple):
    line: int
    language: str
    file_name: str
    text: str


def line_at(text, offset):
    return text.count("\n", 0, offset) + 1


def place(page, line):
    return f"{page.relative_to(ROOT)}:{line}"


def read(page):
    return page.read_text(encoding="utf-8")


def blocks(page):
    text = read(page)
    return [Block(line_at(text, fence.start()), *fence.groups()) for fence in FENCE.finditer(text)]


def prose(page):
    """The page with its blocks blanked out, so that every line keeps its number."""
    return FENCE.sub(lambda fence: "\n" * fence[0].count("\n"), read(page))


class Sandbox:
    """A scratch folder that is also the home and the default node of the shells that it starts, and ends."""

    def __init__(self, folder):
        self.folder = folder
        self.shells = []
        (folder / "build").mkdir()
        (folder / "build/gridfold").symlink_to(GRIDFOLD)
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("GRIDFOLD_")}
        self.environment.update(PATH=f"{folder}/build:{os.environ['PATH']}", HOME=str(folder), no_proxy="*",
                                XDG_DATA_HOME=str(folder), GRIDFOLD_DATA=str(folder / "default"))

    def run(self, script, node="default"):
        """The exit status, or None if it hangs, and both outputs. The first command that fails ends the script."""
        with tempfile.NamedTemporaryFile("a+", encoding="utf-8") as output:  # A pipe would stay open in `agent &`.
            shell = subprocess.Popen(["bash", "-ec", script], cwd=self.folder, start_new_session=True,
                                     env=self.environment | {"GRIDFOLD_DATA": str(self.folder / node)},
                                     stdin=subprocess.DEVNULL, stdout=output, stderr=output)
            self.shells.append(shell)
            with contextlib.suppress(subprocess.TimeoutExpired):
                shell.wait(PATIENCE_S)
            return shell.returncode, Path(output.name).read_text(encoding="utf-8")

    def close(self):
        for shell in self.shells:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
            shell.wait()
        for lab in self.folder.glob("*/.lab"):  # A lab leaves its shell's process group.
            subprocess.run([GRIDFOLD, "lab", "down", lab.parent], capture_output=True, timeout=PATIENCE_S)


def sleep_until(nodes_up):
    """Makes an example's `sleep` last as long as this machine needs, however busy it is."""
    return f"sleep() {{ until gridfold status | grep -q '^{nodes_up} .* coordinates'; do command sleep 0.1; done; }}\n"


class Examples(unittest.TestCase):
    maxDiff = None

    def run(self, result=None):  # Unlike tearDown, this also cleans up after Ctrl-C.
        with tempfile.TemporaryDirectory(prefix="gridfold-docs-") as folder:
            with contextlib.closing(Sandbox(Path(folder))) as self.sandbox:
                return super().run(result)

    def follow(self, page, steps):
        """Saves each block that names a file, and runs those of `sh` in one shell.

        Each must print the `text` block that comes next, or nothing if there is none.
        """
        scripts = []
        for block, following in itertools.zip_longest(steps, steps[1:]):
            if block.file_name:
                (self.sandbox.folder / block.file_name).write_text(block.text, encoding="utf-8")
            elif block.language == "sh":
                scripts.append((block, following.text if following and following.language == "text" else ""))
        self.assertTrue(scripts, f"{page.name} has no example")
        status, output = self.sandbox.run("printf '\\f'\n".join(block.text for block, _ in scripts))
        for (block, shown), printed in zip(scripts, output.split("\f")):
            self.assertEqual(VARYING.sub("*", shown), VARYING.sub("*", printed), place(page, block.line))
            last = block
        self.assertEqual(status, 0, f"{place(page, last.line)} failed or hung")

    def readme_from(self, words):
        """The README's blocks, from the first that has these words."""
        rest = list(itertools.dropwhile(lambda block: words not in block.text, blocks(README)))
        self.assertTrue(rest, f"the README has no block with {words}")
        return rest

    def succeed(self, script, node):
        status, output = self.sandbox.run(script, node)
        self.assertEqual(status, 0, f"{script}\n{output}")
        return output

    def keep_to_loopback(self, node):
        """Gives a node-to-be a free port on a loopback address of its own, in place of the default ports."""
        with socket.socket() as probe:
            probe.bind((f"127.{random.randint(1, 254)}.{random.randint(1, 254)}.1", 0))
            host, port = probe.getsockname()
        (self.sandbox.folder / node).mkdir(mode=0o700)
        (self.sandbox.folder / node / "gridfold.toml").write_text(
            f'[network]\nlisten = "{host}:{port}"\n\n[api]\nlisten = "off"\n')

    def test_the_tutorial_prints_what_it_shows(self):
        if not shutil.which("curl"):
            print("SKIPPED: the tutorial needs curl")
            self.skipTest("no curl")
        page = ROOT / "docs/tutorial.md"
        self.follow(page, blocks(page))

    def test_the_readme_queries_a_file(self):
        self.follow(README, self.readme_from("gridfold import")[:2])

    def test_the_readme_forms_a_fleet(self):
        first, second = self.readme_from("gridfold init")[0].text.split("\n\n")
        self.keep_to_loopback("first")
        self.keep_to_loopback("second")
        token = max(self.succeed(sleep_until("1 of 1") + first, "first").split(), key=len)
        status = self.succeed(sleep_until("2 of 2") + second.replace("TOKEN", shlex.quote(token)), "second")
        self.assertIn("2 of 2 nodes up", status)
        self.succeed("gridfold sql 'SHOW TABLES'", "second")


class Help(NamedTuple):
    commands: set
    options: set


@functools.cache
def help_of(*command):
    """What a command's help lists. Its examples and descriptions do not count."""
    text = subprocess.run([GRIDFOLD, *command, "--help"], capture_output=True, text=True, check=True).stdout
    commands = re.findall(r"^  ([a-z]+)  ", text, re.M) if " COMMAND [OPTIONS]" in text else []
    options = re.findall(r"^  (--[\w-]+)", text, re.M)
    return Help(set(commands), {"--help", *options} if command else {"--help", "--version"})


def calls_in(script):
    """The words after each `gridfold` that stands where a command does, also behind `sudo`, `ssh HOST` or `$(`."""
    lexer = shlex.shlex(re.sub(r'"\$\((.*?)\)"', r"; \1 ;", script), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    for is_operator, group in itertools.groupby(lexer, lambda word: word in ("|", "||", "&", "&&", ";", "(", ")")):
        words = list(group)
        while words and (words[0] in ("sudo", "ssh", "until", "if", "do") or re.match(r"\w+=", words[0])):
            del words[:2 if words[0] == "ssh" else 1]
        if not is_operator and words and Path(words[0]).name == "gridfold":
            yield words[1:]


def scripts_in(page):
    """Each line number and command line of a page's blocks and code spans."""
    for block in blocks(page):
        script = ""
        for number, line in enumerate(block.text.splitlines(), block.line + 1):
            if not (script or block.language == "sh" or line.startswith("$ ")):
                continue
            script += line.removeprefix("$ ").removesuffix("\\") + " "
            with contextlib.suppress(ValueError):  # An open quote goes on in the next line.
                shlex.split(script, comments=True)
                if not line.endswith("\\"):
                    yield number, script
                    script = ""
        assert not script, f"{place(page, block.line)} ends in mid-command"
    text = prose(page)
    for span in SPAN.finditer(text):
        words = span[1].split()
        if "gridfold" in map(os.path.basename, words[:-1]):
            yield line_at(text, span.start()), " ".join(words)
        elif words and words[0] in help_of().commands and " --" in span[1]:  # As in `join --replace NAME`.
            yield line_at(text, span.start()), " ".join(["gridfold", *words])


def faults_of_call(words):
    command = []
    for word in words:
        if not help_of(*command).commands or word.startswith("-"):
            break
        if word.isupper():  # A placeholder.
            return
        if word not in help_of(*command).commands:
            yield f"there is no command {' '.join([*command, word])}"
            return
        command.append(word)
    for word in words:
        option = re.match(r"\[?(--[\w-]+)", word)
        if option and option[1] not in help_of(*command).options:
            yield f"{' '.join(['gridfold', *command])} has no option {option[1]}"


@functools.cache
def anchors(page):
    """The anchors that GitHub gives a page's headings."""
    found = set()
    for heading in re.findall(r"^#+ (.*)", prose(page), re.M):
        slug = re.sub(r"[^\w -]", "", LINK.sub("", heading).lower()).replace(" ", "-")
        numbered = itertools.chain([slug], (f"{slug}-{number}" for number in itertools.count(1)))
        found.add(next(anchor for anchor in numbered if anchor not in found))
    return found


def links_in(page):
    """The line number, file and anchor of each relative link."""
    text = SPAN.sub(lambda span: "\n" * span[0].count("\n"), prose(page))
    for link in LINK.finditer(text):
        if not re.match(r"\w+:", link[1]):
            path, _, anchor = link[1].partition("#")
            yield line_at(text, link.start()), (page.parent / path).resolve() if path else page, anchor


class References(unittest.TestCase):
    def expect_none(self, faults):
        if faults:
            self.fail("\n" + "\n".join(faults))

    def test_every_command_and_option_exists(self):
        calls = [(place(page, line), words)
                 for page in PAGES for line, script in scripts_in(page) for words in calls_in(script)]
        self.assertGreater(len(calls), len(PAGES), "the pages' command lines are no longer found")
        self.expect_none([f"{where}: {fault}" for where, words in calls for fault in faults_of_call(words)])

    def test_every_link_leads_somewhere(self):
        faults = []
        for page in PAGES:
            for line, target, anchor in links_in(page):
                name = os.path.relpath(target, ROOT)
                if not target.exists():
                    faults.append(f"{place(page, line)}: there is no file {name}")
                elif anchor and target.suffix == ".md" and anchor not in anchors(target):
                    faults.append(f"{place(page, line)}: {name} has no heading #{anchor}")
        self.expect_none(faults)

    def test_the_readme_lists_every_page(self):
        listed = {README, *(target for _, target, _ in links_in(README))}
        self.expect_none([f"the README has no link to {page.name}" for page in PAGES if page not in listed])


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    unittest.main()
