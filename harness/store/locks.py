"""Whether a folder's file system has the locks on which claims rest."""

import sys
import tempfile
from pathlib import Path

if sys.platform != "win32":
    import fcntl


def lock_fault(folder: Path) -> str | None:
    if sys.platform == "win32":  # It locks in its own way.
        return None
    with tempfile.TemporaryFile(dir=folder) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            return (
                f"{folder} has no file locks ({error.strerror}), so a job that is killed may keep "
                "its claim until you delete the store's `claims` folder. Choose another --store, "
                "or have the file system mounted with `flock`."
            )
    return None
