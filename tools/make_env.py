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
    machine = rattler.VirtualPackage.detect(rattler.VirtualPackageOverrides.from_env())
    has_cuda = any(package.into_generic().name.normalized == "__cuda" for package in machine)
    build = f"detectron2 * {'cuda' if has_cuda else 'cpu'}*"  # a solver may settle for either
    records = await rattler.solve(channels, [*specs, build], virtual_packages=machine)
    await rattler.install(records, target_prefix=prefix, show_progress=sys.stderr.isatty())


def main(prefix: Path) -> None:
    if os.name == "nt":
        sys.exit(
            "conda-forge has no Detectron2 for Windows. Run `make env` in WSL 2, which can use the GPU too."
        )
    environment = yaml.safe_load((ROOT / "environment.yml").read_text(encoding="utf-8"))
    *specs, pip_section = environment["dependencies"]
    asyncio.run(install_conda_packages(environment["channels"], specs, prefix))
    python = prefix / "bin/python"
    requirements = [word for line in pip_section["pip"] for word in shlex.split(line)]
    # Detectron2 0.6 pins a version of black that conda-forge does not give it, and that nothing here uses.
    pip: list[str | Path] = [python, "-m", "pip", "install", "--quiet", "--no-warn-conflicts"]
    subprocess.run([*pip, *requirements], cwd=ROOT, check=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
