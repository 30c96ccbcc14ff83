"""Runs the sealevel command as a user does, in a scratch folder and with none of the variables that it reads."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SL_BUILD", ROOT / "build")).resolve()
SEALEVEL = BUILD / "bin/sealevel"
DRIVER = BUILD / "lib/libsealevel.so"
EXAMPLE = BUILD / "bin/example-matmul"
RIGHT = "matrices is right"
SAXPY = ROOT / "examples/saxpy.cl"
MATMUL = BUILD / "examples/matmul.spv"
HAS_CURRENT_LOADER = (BUILD / "lib/loader/libze_loader.so.1").exists()

Done = subprocess.CompletedProcess[str]


class UserTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.program = SEALEVEL
        self.env = {"PATH": os.environ["PATH"], "HOME": str(self.folder), "SEALEVEL_DEVICES": "cpu"}

    def write(self, name: str, contents: str | bytes) -> str:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return name

    def copy_sealevel(self, name: str) -> Path:
        """Goes on with a copy of the build that has no loader of its own, and so uses the system's."""
        root = self.folder / name
        (root / "bin").mkdir(parents=True)
        (root / "lib").mkdir()
        self.program = Path(shutil.copy(SEALEVEL, root / "bin"))
        shutil.copy(EXAMPLE, root / "bin")
        shutil.copy(DRIVER, root / "lib")
        for part in ("lib/libsealevel-compiler.so", "lib/sealevel-compiler", "examples"):
            (root / part).symlink_to(BUILD / part)
        return root

    def call(self, *words: str | Path, status: int = 0) -> Done:
        done = subprocess.run(
            words, cwd=self.folder, env=self.env, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        self.assertEqual(done.returncode, status, f"{words}\n{done.stdout}\n{done.stderr}")
        return done

    def sealevel(self, *words: str | Path, status: int = 0) -> Done:
        return self.call(self.program, *words, status=status)

    def refuses(self, status: int, message: str, *words: str | Path) -> None:
        """The command fails with this status and message, and prints no result."""
        done = self.sealevel(*words, status=status)
        self.assertIn(message, done.stderr)
        self.assertEqual(done.stdout, "")
