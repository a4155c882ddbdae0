"""The real Makefile and pip, on a tiny project and two package indexes on loopback."""

import os
import shutil
import subprocess
import sys
import threading
import tomllib
import venv
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import distributions
from pathlib import Path
from zipfile import ZipFile

import pip
import pytest
from packaging.specifiers import SpecifierSet

from tests.support.live import free_port
from tests.support.manual import READMES, ROOT, snippets

PINS = dict(line.split("==") for line in (ROOT / "requirements.txt").read_text().split())
CPU = {"jide": "1", "torch": f"{PINS['torch']}+cpu"}
CUDA = {"jide": "1", "torch": PINS["torch"], "nvidia-cublas": "1"}
PROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]'
BACKEND = """import shutil
def build_editable(folder, *options, **more):
    shutil.copy("jide-1-py3-none-any.whl", folder)
    return "jide-1-py3-none-any.whl"
"""


def wheel(folder, name, version, *metadata):
    folder.mkdir(parents=True, exist_ok=True)
    stem = f"{name.replace('-', '_')}-{version}"
    files = {
        "METADATA": ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}", *metadata],
        "WHEEL": ["Wheel-Version: 1.0", "Root-Is-Purelib: true", "Tag: py3-none-any"],
        "RECORD": [],
    }
    with ZipFile(folder / f"{stem}-py3-none-any.whl", "w") as archive:
        for file, lines in files.items():
            archive.writestr(f"{stem}.dist-info/{file}", "\n".join(lines))


@pytest.fixture(scope="module")
def indexes(tmp_path_factory):
    """The address under which /pypi and /cpu are served."""
    root = tmp_path_factory.mktemp("indexes")
    for version in PINS["torch"], "99":
        wheel(root / "pypi/torch", "torch", version, "Requires-Dist: nvidia-cublas")
        wheel(root / "cpu/torch", "torch", f"{version}+cpu")
    wheel(root / "pypi/nvidia-cublas", "nvidia-cublas", "1")
    wheel(root / "pypi/test-tool", "test-tool", "1")
    handler = partial(SimpleHTTPRequestHandler, directory=root)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


class Checkout:
    def __init__(self, folder, indexes):
        self.folder = folder
        shutil.copytree(ROOT / "scripts", folder / "scripts")
        for name in "Makefile", "requirements.txt":
            shutil.copy(ROOT / name, folder)
        (folder / "pyproject.toml").write_text(PROJECT)
        (folder / "backend.py").write_text(BACKEND)
        dev = "Provides-Extra: dev", "Requires-Dist: test-tool; extra == 'dev'"
        wheel(folder, "jide", "1", "Requires-Dist: torch", *dev)

        # Borrowing our pip saves seconds over installing one.
        venv.create(folder / ".venv", symlinks=True)
        [self.packages] = folder.glob(".venv/lib/*/site-packages")
        (self.packages / "pip").symlink_to(Path(pip.__file__).parent)
        for name in "pip", "jide", "pytest":
            self.program(name, "true")
        self.program("nvidia-smi", "false")
        self.environment = {
            "PATH": f"{folder}/.venv/bin:{os.environ['PATH']}",
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_NO_CACHE_DIR": "1",
            "PIP_INDEX_URL": f"{indexes}/pypi",
            "TORCH_INDEX": f"http://127.0.0.1:{free_port()}/nobody-listens",
        }

    def program(self, name, command):
        path = self.folder / ".venv/bin" / name
        path.write_text(f"#!/bin/sh\n{command}\n")
        path.chmod(0o755)

    def run(self, command, **more):
        options = {"cwd": self.folder, "env": self.environment | more, "text": True}
        return subprocess.run(command, shell=True, capture_output=True, **options)

    def after(self, command, **more):
        """What is installed once the command has succeeded."""
        done = self.run(command, **more)
        assert done.returncode == 0, done.stderr
        return self.installed

    @property
    def installed(self):
        return {each.name: each.version for each in distributions(path=[str(self.packages)])}


@pytest.fixture
def checkout(tmp_path, indexes):
    return Checkout(tmp_path, indexes)


@pytest.mark.slow
def test_running_installs_no_cuda_and_leaves_the_test_tools_to_testing(checkout, indexes):
    assert checkout.after(f"make run TORCH_INDEX={indexes}/cpu") == CPU
    assert checkout.after("make test") == CPU | {"test-tool": "1"}


@pytest.mark.slow
def test_a_wheel_on_disk_needs_no_index(checkout):
    wheel(checkout.folder / "wheels", "torch", CPU["torch"])

    done = checkout.run("make run", PIP_FIND_LINKS="wheels")

    assert checkout.installed == CPU
    assert "nobody-listens" not in done.stdout + done.stderr


@pytest.mark.slow
def test_without_the_index_cuda_comes_only_when_asked_for(checkout, indexes):
    refused = checkout.run("make run", PIP_EXTRA_INDEX_URL=f"{indexes}/pypi")

    assert refused.returncode and "TORCH_BUILD=cuda" in refused.stderr
    assert checkout.installed == {}
    assert checkout.after("make run TORCH_BUILD=cuda") == CUDA
    assert checkout.after("touch requirements.txt && make run") == CUDA


@pytest.mark.slow
def test_a_machine_with_an_nvidia_gpu_gets_cuda_but_does_not_pin_it(checkout):
    checkout.program("nvidia-smi", "true")

    assert checkout.after("make run") == CUDA
    checkout.after("make lock")
    pins = (checkout.folder / "requirements.txt").read_text().split()
    assert {"test-tool==1", f"torch=={PINS['torch']}"} <= {*pins}
    assert "nvidia-cublas==1" not in pins


@pytest.mark.slow
@pytest.mark.parametrize("readme", READMES)
def test_the_readmes_way_to_install_a_wheel_brings_no_cuda(checkout, indexes, readme):
    commands = snippets(readme, "sh")[-1].replace("https://download.pytorch.org/whl", indexes)
    checkout.program("pip", 'exec python -m pip "$@"')

    assert checkout.after("set -e\n" + commands.replace("WHEEL_OR_GIT_URL", "*.whl")) == CPU


@pytest.mark.parametrize("minor", range(9, 17))
def test_make_accepts_the_pythons_that_the_package_does(tmp_path, minor):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    python = tmp_path / "python"
    pretend = f"import sys; sys.version_info = (3, {minor}, 0)"
    python.write_text(f'#!/bin/sh\n[ "$1" != -c ] || "{sys.executable}" -c "{pretend}; $2"\n')

    command = ["make", "-f", ROOT / "Makefile", ".venv/bin/pip", f"PYTHON=sh {python}"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True)

    assert (done.returncode == 0) == (f"3.{minor}" in SpecifierSet(project["requires-python"]))
