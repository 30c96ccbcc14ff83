"""Runs the sealevel command as a user does, in a scratch folder and with none of the variables that it reads."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SL_BUILD", ROOT / "build")).resolve()
SEALEVEL = BUILD / "bin/sealevel"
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
