import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@dataclass
class Run:
    raw: bytes
    stderr: str

    @property
    def stdout(self):
        return self.raw.decode()

    @property
    def json(self):
        return json.loads(self.raw)


@pytest.fixture(scope="session")
def program():
    return str(Path(os.environ.get("PARITAS_PROGRAM", ROOT / "build/paritas")).resolve())


@pytest.fixture
def paritas(program, tmp_path, monkeypatch):
    """Runs the program in the test's own folder and checks its exit status."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PARITAS_DEVICE", raising=False)

    def run(*arguments, stdin=b"", status=0, env=None, **options):
        done = subprocess.run(
            [program, *map(str, arguments)],
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            capture_output=True,
            env={**os.environ, **(env or {})},
            timeout=None if "PARITAS_LONG_TESTS" in os.environ else 300,
            check=False,
            **options,
        )
        result = Run(done.stdout, done.stderr.decode(errors="replace"))
        assert done.returncode == status, result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def shared():
    """The folder of conformance files."""
    folder = Path(os.environ.get("PARITAS_SHARED", ROOT.parent / "shared"))
    if not folder.is_dir():
        pytest.skip("no conformance files")
    return folder
