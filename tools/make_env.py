"""Build the environment of environment.yml without conda: `python make_env.py PREFIX`."""

import asyncio
import os
import shlex
import subprocess
import sys
from pathlib import Path

import rattler
import yaml

ROOT = Path(__file__).resolve().parent.parent


async def install_conda_packages(channels: list[str], specs: list[str], prefix: Path) -> None:
    records = await rattler.solve(channels, specs, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, target_prefix=prefix, show_progress=sys.stderr.isatty())


def main(prefix: Path) -> None:
    environment = yaml.safe_load((ROOT / "environment.yml").read_text(encoding="utf-8"))
    *specs, pip_section = environment["dependencies"]
    asyncio.run(install_conda_packages(environment["channels"], specs, prefix))
    python = prefix / ("python.exe" if os.name == "nt" else "bin/python")
    requirements = [word for line in pip_section["pip"] for word in shlex.split(line)]
    # Detectron2 0.6 pins a version of black that conda-forge does not give it, and that nothing here uses.
    pip: list[str | Path] = [python, "-m", "pip", "install", "--quiet", "--no-warn-conflicts"]
    subprocess.run([*pip, *requirements], cwd=ROOT, check=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
