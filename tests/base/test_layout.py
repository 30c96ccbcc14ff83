"""Holds the code to the table in docs/architecture.md, and the manual to the files that it names."""

import re
import unittest
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SOURCE = ROOT / "src"
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "bench/README.md"]


def read_rows() -> dict[str, int]:
    table = (ROOT / "docs/architecture.md").read_text().split("| in `src` |")[1].split("\n\n")[0]
    cells = re.findall(r"(?m)^\| (`.*?) \|", table)
    return {part: row for row, cell in enumerate(cells) for part in re.findall(r"`(.*?)`", cell)}


ROWS = read_rows()


def part_of(name: str) -> str:
    """The first of the table's folders and patterns that has this file."""
    for part in ROWS:
        if Path(name).is_relative_to(part) or Path("/", name).match(f"/{part}"):
            return part
    raise AssertionError(f"src/{name} is in no row of docs/architecture.md")


def includes() -> Iterator[tuple[str, str]]:
    for path in SOURCE.rglob("*.[ch]"):
        for included in re.findall(r'(?m)^#include ["<](.*)[">]', path.read_text()):
            yield str(path.relative_to(SOURCE)), included


def sees_llvm(part: str) -> bool:
    return part.startswith("compiler/") and ROWS[part] < ROWS["compiler/portable"]


def may_include(user: str, used: str) -> bool:
    return user == used or (ROWS[user] < ROWS[used] and (sees_llvm(user) or not sees_llvm(used)))


def prose(page: Path) -> str:
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def anchors(page: Path) -> list[str]:
    return [
        re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", prose(page))
    ]


def resolves(page: Path, link: str) -> bool:
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


class Code(unittest.TestCase):
    def test_includes_point_down(self) -> None:
        ours = [(name, included) for name, included in includes() if (SOURCE / included).exists()]
        self.assertGreater(len(ours), 0)
        self.assertEqual([pair for pair in ours if not may_include(*map(part_of, pair))], [])

    def test_only_the_compiler_includes_llvm(self) -> None:
        users = {part_of(name) for name, included in includes() if included.startswith("llvm")}
        self.assertEqual({sees_llvm(part) for part in users}, {True})

    def test_every_row_has_files(self) -> None:
        self.assertEqual({part_of(name) for name, _ in includes()}, set(ROWS))


class Manual(unittest.TestCase):
    def test_links_resolve(self) -> None:
        links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!http)(.*?)\)", prose(page))]
        self.assertGreater(len(links), 0)
        self.assertEqual([(page.name, link) for page, link in links if not resolves(page, link)], [])

    def test_named_files_exist(self) -> None:
        pattern = r"`((?:src|tests|bench|scripts|examples|packaging|include)/[\w./*-]+)`"
        names = {name for page in PAGES for name in re.findall(pattern, prose(page))}
        self.assertGreater(len(names), 0)
        self.assertEqual([name for name in names if not any(ROOT.glob(name))], [])

    def test_the_readme_lists_every_page(self) -> None:
        listed = re.findall(r"(?m)^\| \[.*?\]\(docs/(.*?)\)", (ROOT / "README.md").read_text())
        self.assertCountEqual(listed, [page.name for page in ROOT.glob("docs/*.md")])


if __name__ == "__main__":
    unittest.main()
