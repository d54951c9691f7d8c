import pytest
from spanref.harness import run
from support.imported_study import write_imported_study
from support.plugins import forget_plugins


@pytest.fixture(autouse=True)
def _as_a_reader(own_registries):
    pass


def made_by_alice(tmp_path_factory, **changes):
    folder = tmp_path_factory.mktemp("home") / "alice" / "my study"
    results = run(write_imported_study(folder, **changes), out=folder / "out")
    forget_plugins()
    return results.folder


@pytest.fixture(scope="session")
def made(tmp_path_factory):
    """The --out folder of a finished study, beside its files. Do not change it."""
    return made_by_alice(tmp_path_factory)


@pytest.fixture(scope="session")
def made_restricted(tmp_path_factory):
    return made_by_alice(tmp_path_factory, task={"restricted": True})
