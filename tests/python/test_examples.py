"""The examples, and the snippets of the README and the Python page, do what they show."""

import os
import re
import runpy
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")


def snippets(page, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)
    assert found
    return "".join(found)


@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_example(example, capsys):
    runpy.run_path(str(example))
    assert capsys.readouterr().out


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_python_snippets(page, capsys):
    exec(snippets(page, "python"), {})
    assert capsys.readouterr().out


def test_shell_snippets_of_the_readme():
    lines = [
        line for line in snippets("README.md", "sh").splitlines() if not line.startswith("make")
    ]
    assert lines
    Path("build").symlink_to(Path(os.environ.get("PARITAS_PROGRAM", ROOT / "build/paritas")).parent)
    subprocess.run(["bash", "-eo", "pipefail", "-c", "\n".join(lines)], check=True)


def test_the_readme_lists_every_page():
    linked = set(re.findall(r"\((docs/[\w-]+\.md)", (ROOT / "README.md").read_text()))
    assert linked == {f"docs/{page.name}" for page in ROOT.glob("docs/*.md")}
