"""The examples in the README and the manual work, each page's in order, and their links hold."""

import doctest
import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from manual_data import ROOT, preamble, write_files

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These install, build or time things, so only the paths that they name are checked.
NOT_RUN = {
    "apt-get",
    "cargo",
    "maturin",
    "pip",
    "python",
    "scripts/bench",
    "scripts/test",
    "svm-grid",
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


def pages_with(language):
    pages = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    write_files(folder)
    return folder


@pytest.fixture
def folder(files, tmp_path, monkeypatch):
    shutil.copytree(files, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def local_cluster(monkeypatch):
    """Whatever scheduler an example names, it gets one in this process."""
    from distributed import Client

    local = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    monkeypatch.setattr("distributed.Client", lambda *_: Client(processes=False, **local))


@pages_with("python")
@pytest.mark.usefixtures("folder")
def test_python(page, request):
    code = "\n".join([preamble(page.name), *blocks(page, "python")])
    if "torch" in code:
        pytest.importorskip("torch")
    if "distributed" in code:
        request.getfixturevalue("local_cluster")
    exec(code, {})


@pages_with("pycon")
def test_what_python_prints(page):
    session = "\n".join(blocks(page, "pycon"))
    test = doctest.DocTestParser().get_doctest(session, {}, page.name, str(page), 0)
    assert doctest.DocTestRunner().run(test).failed == 0


@pages_with("sh")
@pytest.mark.skipif(sys.platform == "win32", reason="it needs bash")
def test_commands(page, folder):
    program = folder / "bin/ravine"
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m ravine "$@"\n')
    program.chmod(0o755)
    variables = os.environ | {"PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}"}
    script = "".join(blocks(page, "sh")).replace("\\\n", "")
    for line in re.findall(r"^[^#\n].*", script, re.M):
        # A run over MPI equals the run of one process, which its own tests show.
        line = re.sub(r"^mpirun -n \d+ ", "", line)
        first, *words = shlex.split(re.sub(r"^(\w+=\S+ )+", "", line), comments=True)
        if first in NOT_RUN:
            paths = [word for word in words if word.startswith(("bench/", "crates/"))]
            assert all((ROOT / path).exists() for path in paths), line
        else:
            assert first in ("ln", "ravine"), f"should this be run? {line}"
            done = subprocess.run(["bash", "-c", line], env=variables, capture_output=True)
            assert done.returncode == 0, f"{line}\n{done.stderr.decode()}"


@pages_with("toml")
def test_settings_files(page, folder):
    for block in blocks(page, "toml"):
        (folder / "run.toml").write_text(block)
        command = [sys.executable, "-m", "ravine", "train", "penguins.csv", "--config", "run.toml"]
        subprocess.run(command, check=True)


@pages_with(r"rust[,\w]*")
def test_rust_is_among_the_crates_doctests(page):
    assert f'{page.name}")]' in (ROOT / "crates/ravine/src/lib.rs").read_text("utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", it).replace(" ", "-") for it in headings]
