"""Holds the tables of docs/level-zero-api.md against the library."""

import ctypes
import os
import re
import unittest
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "level-zero-api.md"
HEADERS = Path(os.environ["SL_HEADERS"])
LIBRARY = ctypes.CDLL(str(Path(os.environ["SL_BUILD"]) / "lib" / "libsealevel.so"))
VERSION_1_15, NEWEST_VERSION = 0x1000F, 0x1FFFF
UNSUPPORTED_FEATURE = 0x78000003


class Extension(ctypes.Structure):
    _fields_ = (("name", ctypes.c_char * 256), ("version", ctypes.c_uint32))


def rows(heading: str) -> list[list[str]]:
    section = PAGE.read_text(encoding="utf-8").split(f"# {heading}\n")[1].split("\n#")[0]
    return [line.strip("|").split("|") for line in section.splitlines() if line.startswith("| `")]


def quoted(cell: str) -> list[str]:
    return re.findall(r"`(\w+)`", cell)


def entry_points(heading: str) -> list[str]:
    """A row has a prefix, and then the endings of the names."""
    return sorted(quoted(row[0])[0] + ending for row in rows(heading) for ending in quoted(row[1]))


def slots(version: int, families: tuple[str, ...] = ("ze", "zer")) -> dict[str, int]:
    """The functions that the library gives a loader of that version."""
    found: dict[str, int] = {}
    for family in families:
        header = (HEADERS / f"{family}_ddi.h").read_text(encoding="utf-8")
        tables = dict(re.findall(r"typedef struct _(\w+)_dditable_t\s*\{(.*?)\}", header, re.DOTALL))
        for getter, table in re.findall(r"(\w+ProcAddrTable)\(\n.*\n\s*(\w+)_dditable_t\*", header):
            names = re.findall(r"_pfn(\w+)_t\s", tables[table])
            addresses = (ctypes.c_void_p * len(names))()
            LIBRARY[getter](version, addresses)
            found |= {family + name: address for name, address in zip(names, addresses, strict=True) if address}
    return found


FUNCTIONS = slots(NEWEST_VERSION)
TOOLS = slots(NEWEST_VERSION, ("zet",))
SYSMAN = slots(NEWEST_VERSION, ("zes",))


def call(name: str, *arguments: object) -> int:
    return int(ctypes.CFUNCTYPE(ctypes.c_uint32)((FUNCTIONS | TOOLS | SYSMAN)[name])(*arguments))


class Tables(unittest.TestCase):
    maxDiff = None

    def setUp(self) -> None:
        self.driver = ctypes.c_void_p()
        self.assertEqual(call("zeDriverGet", ctypes.byref(ctypes.c_uint32(1)), ctypes.byref(self.driver)), 0)

    def is_served(self, name: str) -> bool:
        address = ctypes.c_void_p()
        return call("zeDriverGetExtensionFunctionAddress", self.driver, name.encode(), ctypes.byref(address)) == 0

    def test_version_1_15_is_listed_whole(self) -> None:
        listed = entry_points("Supported entry points") + entry_points("Unsupported entry points")
        self.assertCountEqual(listed, slots(VERSION_1_15))
        self.assertEqual(len(listed), 216 + 4)

    def test_what_is_listed_as_supported_is_implemented(self) -> None:
        listed = entry_points("Supported entry points") + entry_points("From later versions")
        self.assertCountEqual(listed, filter(self.is_served, FUNCTIONS))

    def test_the_tools_are_listed_whole(self) -> None:
        supported = entry_points("Supported tools entry points")
        self.assertCountEqual(supported, filter(self.is_served, TOOLS))
        self.assertCountEqual(supported + entry_points("Unsupported tools entry points"), TOOLS)
        self.assertEqual(len(TOOLS), 69)

    def test_sysman_has_what_is_listed_and_no_more(self) -> None:
        supported = entry_points("Supported Sysman entry points")
        self.assertCountEqual(supported, filter(self.is_served, SYSMAN))
        for name in SYSMAN.keys() - supported:
            self.assertEqual(call(name), UNSUPPORTED_FEATURE, name)

    def test_the_rest_answers_that_it_is_unsupported(self) -> None:
        for name in entry_points("Unsupported entry points") + entry_points("Unsupported tools entry points"):
            self.assertEqual(call(name), UNSUPPORTED_FEATURE, name)

    def test_extensions_are_listed_with_their_versions(self) -> None:
        count, extensions = ctypes.c_uint32(256), (Extension * 256)()
        self.assertEqual(call("zeDriverGetExtensionProperties", self.driver, ctypes.byref(count), extensions), 0)
        reported = [(e.name.decode(), f"{e.version >> 16}.{e.version & 0xFFFF}") for e in extensions[: count.value]]
        listed = [
            (quoted(row[0])[0] + ending, row[2].strip())
            for row in rows("Supported extensions")
            for ending in quoted(row[1])
        ]
        self.assertCountEqual(listed, reported)
        self.assertFalse(set(entry_points("Unsupported extensions")) & dict(reported).keys())


if __name__ == "__main__":
    unittest.main()
