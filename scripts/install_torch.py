"""Install torch's CPU build for the Python that runs this, unless there is an NVIDIA GPU.

PyPI's build brings several gigabytes of CUDA. pip keeps a torch that it finds, so run this first.
"""

import os
import re
import shutil
import subprocess
import sys
from importlib.metadata import distributions
from pathlib import Path

PINS = Path(__file__).parents[1] / "requirements.txt"
INDEX = os.environ.get("TORCH_INDEX") or "https://download.pytorch.org/whl/cpu"
WAYS_ON = """
Could not install {wanted} from {index}.
Check the network and any proxy, or run the command again with one of these:

  TORCH_INDEX=URL        a mirror of PyTorch's CPU index
  PIP_FIND_LINKS=FOLDER  a folder or web page that has the wheel
  TORCH_BUILD=cuda       PyPI's build, which also runs on a CPU but downloads several GB
"""


def main() -> None:
    build = os.environ.get("TORCH_BUILD") or ("cuda" if has_nvidia_gpu() else "cpu")
    if build not in ("cpu", "cuda"):
        sys.exit("TORCH_BUILD must be cpu or cuda.")
    (pin,) = re.findall(r"^torch==(\S+)", PINS.read_text(), re.MULTILINE)
    if build == "cuda" or is_installed(pin):
        return
    # PyPI allows no suffix such as +cpu, so no setting of pip's can turn this into the CUDA build.
    wanted = f"torch=={pin}+cpu"
    install = [sys.executable, "-m", "pip", "install", "--no-deps", wanted]
    print(f"Installing {wanted}, which has no CUDA.", flush=True)
    if subprocess.run([*install, "--no-index"], capture_output=True).returncode == 0:
        return  # It was in PIP_FIND_LINKS.
    if subprocess.call([*install, "--index-url", INDEX, "--timeout=20", "--retries=1"]):
        sys.exit(WAYS_ON.format(wanted=wanted, index=INDEX))


def has_nvidia_gpu() -> bool:
    if not shutil.which("nvidia-smi"):
        return False
    return subprocess.run(["nvidia-smi", "--list-gpus"], capture_output=True).returncode == 0


def is_installed(pin: str) -> bool:
    return any(found.version.partition("+")[0] == pin for found in distributions(name="torch"))


if __name__ == "__main__":
    main()
