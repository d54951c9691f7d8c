"""Compiling tables in a two-column article."""

import re
import subprocess

from .needs import needs_program

PREAMBLE = r"\documentclass[a4paper,twocolumn]{article}\usepackage{booktabs}\begin{document}"


def faults_in(sources, folder):
    """What overflows its column or its page, or is labelled twice."""
    needs_program("pdflatex")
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
