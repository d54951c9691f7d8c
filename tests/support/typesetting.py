"""Compiling tables in a two-column article."""

import os
import re
import shutil
import subprocess

import pytest

PREAMBLE = r"\documentclass[a4paper,twocolumn]{article}\usepackage{booktabs}\begin{document}"


def faults_in(sources, folder):
    """What overflows its column or its page, or is labelled twice."""
    if not shutil.which("pdflatex") and not os.environ.get("SPANREF_REQUIRE_PROGRAMS"):
        pytest.skip("pdflatex is not installed")
    body = "".join(f"{source}\\clearpage\n" for source in sources)
    (folder / "t.tex").write_text(f"{PREAMBLE}\n{body}\\end{{document}}", "utf-8")
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "t"]
    done = subprocess.run(command, cwd=folder, input=b"", capture_output=True, check=False)
    assert done.returncode == 0, done.stdout.decode(errors="replace")[-800:]
    labels = re.findall(r"\\label{(.*)}", body)
    log = (folder / "t.log").read_text("latin-1")
    return re.findall("Overfull.*|Float too large.*", log) + [
        n for n in labels if labels.count(n) > 1
    ]
