"""What the tests of reports share."""

import csv
import os
import shutil
import subprocess

import pytest

TITLE = "</title><script>alert(2)</script> #panic()"
LONG_FOLDER = "span #2/" + "northern_approach_viaduct_" * 3
NAMES = ("pier 1/<b>pier.jpg", "pier 1/=1+1.jpg", f"{LONG_FOLDER}/<img src=x onerror=alert(1)>.jpg")


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def poppler(tool, *arguments):
    if not shutil.which(tool) and not os.environ.get("CI"):
        pytest.skip("needs Poppler's tools on the PATH")
    return subprocess.run([tool, *map(str, arguments)], capture_output=True, check=True).stdout.decode()


def pdf_pages(path):
    """The text of each page, with single spaces."""
    pages = poppler("pdftotext", "-layout", path, "-").split("\f")[:-1]
    return ["\n".join(" ".join(line.split()) for line in page.splitlines() if line.strip()) for page in pages]
