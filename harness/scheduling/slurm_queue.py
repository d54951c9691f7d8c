"""Which Slurm job each of ours was given to, and whether Slurm still has it."""

import json
import shutil
import subprocess
from typing import NamedTuple

from ...corpora import SpanrefError
from ..store.files import write_atomically
from ..store.workspace import Workspace

JOB_NAMES = {verb: f"spanref-{verb}" for verb in ("train", "generate", "tag")}
_TICKET = "slurm.json"


class Ticket(NamedTuple):
    job: str
    log: str


def write_ticket(workspace: Workspace, ticket: Ticket) -> None:
    workspace.folder.mkdir(parents=True, exist_ok=True)
    write_atomically(workspace.folder / _TICKET, json.dumps(ticket._asdict()))
    with workspace.claim() as claimed:
        if claimed and "failure" in (state := workspace.state()):
            del state["failure"]  # It would otherwise be taken for this Slurm job's.
            workspace.save_state(state)


def read_ticket(workspace: Workspace) -> Ticket | None:
    try:
        return Ticket(**json.loads((workspace.folder / _TICKET).read_bytes()))
    except (FileNotFoundError, ValueError):
        return None


def queued_jobs() -> dict[str, str]:
    """Slurm's state for each job that can still do work. Away from a cluster there are none."""
    if not shutil.which("squeue"):
        return {}
    names = ",".join(JOB_NAMES.values())
    command = ["squeue", "--all", "--array", "--noheader", f"--name={names}", "--format=%i|%T|%r"]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise SpanrefError(f"Slurm cannot be asked what is queued: {done.stderr.strip()}")
    rows = (line.strip().split("|", 2) for line in done.stdout.splitlines())
    return {
        job: state.lower() if reason == "None" else f"{state.lower()} ({reason})"
        for job, state, reason in rows
        if state != "COMPLETING"
    }
