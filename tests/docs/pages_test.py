"""Every link in the Markdown pages leads somewhere, and their sample commands use real options."""

import functools
import os
import re
import subprocess
import tempfile
import unittest
from collections.abc import Iterator
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
WARPGLASS = Path(os.environ.get("WARPGLASS_BUILD_DIR", SOURCE / "build")) / "bin/warpglass"
MANUAL = sorted(SOURCE.glob("docs/**/*.md"))
PAGES = [*MANUAL, *SOURCE.glob("*.md"), *SOURCE.glob("web/*.md"), *SOURCE.glob("tests/**/*.md")]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
INLINE = re.compile(r"`([^`]+)`")


def prose(page: Path) -> str:
    return FENCED.sub("", page.read_text())


def anchors(page: Path) -> set[str]:
    """The names that GitHub gives to the page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page: Path) -> Iterator[tuple[Path, str]]:
    for link in re.findall(r"\]\(([^)]+)\)", INLINE.sub("", prose(page))):
        if "://" not in link:
            path, _, anchor = link.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def broken_links(page: Path) -> list[str]:
    return [
        f"{target.name}#{anchor}"
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]


@functools.cache
def help_words(command: str) -> set[str]:
    words = [WARPGLASS, *command.split(), "--help"]
    return set(re.findall(r"[\w-]+", subprocess.check_output(words, text=True)))


def unknown_words(page: Path) -> Iterator[str]:
    """The options and views in the page's commands that `--help` does not know."""
    blocks = [text for _, text in FENCED.findall(page.read_text())]
    code = "\n".join(blocks + INLINE.findall(prose(page)))
    pattern = r"\bwarpglass (serve (?:user|project|key) \w+|serve [a-z][\w-]+|[a-z]+) (.*)"
    for command, rest in re.findall(pattern, code):
        own = re.split(r"(?:^| )(?:--|#)(?: |$)", rest)[0]
        words = re.findall(r"(?<![\w-])--?[a-z][\w-]*", own)
        if command == "report":
            words += re.findall(r"--view ([a-z-]+)", own)
        yield from (f"{command} {word}" for word in words if word not in help_words(command))


class Pages(unittest.TestCase):
    def test_links_and_anchors_exist(self) -> None:
        for page in PAGES:
            with self.subTest(page=page):
                self.assertEqual(broken_links(page), [])

    def test_the_index_lists_every_page(self) -> None:
        index = SOURCE / "docs/README.md"
        self.assertEqual(set(MANUAL) - {target for target, _ in links(index)}, {index})

    def test_commands_use_real_options(self) -> None:
        for page in [*MANUAL, SOURCE / "README.md"]:
            with self.subTest(page=page):
                self.assertEqual(list(unknown_words(page)), [])

    def test_the_help_keeps_each_view_apart_from_its_description(self) -> None:
        usage = subprocess.check_output([WARPGLASS, "report", "--help"], text=True)
        views = [line for line in usage.split("with a row for each:")[1].splitlines() if line]
        self.assertGreater(len(views), 30)
        self.assertEqual([line for line in views if not re.match(r"  [a-z-]+  +\S", line)], [])

    def test_mistakes_are_found(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            page = Path(folder).resolve() / "page.md"
            page.write_text(
                "# A `job`'s end\n[good](#a-jobs-end) [bad](page.md#start) [`gone`](gone.md)\n"
                "`warpglass report a.wg --view kernel-list --limit 3`\n"
                "```sh\nwarpglass trace --stack -o a.wg -- ./app --fast\n```\n"
            )
            self.assertEqual(broken_links(page), ["page.md#start", "gone.md#"])
            self.assertEqual(list(unknown_words(page)), ["trace --stack", "report kernel-list"])

    def test_the_fleet_page_shows_a_table_as_the_server_defines_it(self) -> None:
        blocks = FENCED.findall((SOURCE / "docs/fleet.md").read_text())
        shown = next(text for language, text in blocks if language == "sql")
        words = [WARPGLASS, "serve", "trino-schema", "--storage", "s3://gpu-traces/warpglass"]
        self.assertIn(shown, subprocess.check_output(words, text=True))


if __name__ == "__main__":
    unittest.main()
