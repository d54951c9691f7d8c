"""A report names no path or host, and changes no score in leaving them out."""

import yaml
from spanref.harness import pack, run


def test_paths_and_hosts_go_while_systems_and_labels_stay_apart(write, server, tmp_path):
    label = "/person/artist"
    write("alice/test.jsonl", [{"id": "d", "text": "Miró", "spans": [[0, 4, label]]}])
    server.answer = lambda request: f"Miró\t{label}" if "one" in request["model"] else ""
    served = {"url": server.url, "add": {"user": "alice"}}
    study = {
        "tasks": {
            "labels": {
                "test": "test.jsonl",
                "labels": [label],
                "external": {"carmen": {"corpus": "carmen-i"}},
            }
        },
        "splits": ["test", "carmen"],
        "models": [{"name": f"/srv/alice/{n}/model", "server": served} for n in ("one", "two")],
        "formats": "tsv",
        "regimes": "zero-shot",
        "generation": {"max_new_tokens": 20},
    }
    changes = {"tasks.labels.test": str(tmp_path / "alice/test.jsonl"), "slurm.account": "alice"}
    path = write("alice/study.yaml", yaml.safe_dump(study))
    results = run(path, out=tmp_path / "out", data=tmp_path / "alice", changes=changes)
    scores = results.runs.query("split == 'test'").set_index("system").f1.to_dict()
    assert scores == {"model": 1, "folder-2/model": 0}
    written = [p for p in results.folder.rglob("*.*") if not {"store", "study.json"} & {*p.parts}]
    written += [*pack(results.folder, tmp_path / "pack").rglob("*.json*")]
    for private in (b"alice", b"127.0.0.1", str(tmp_path).encode()):
        assert [path.name for path in written if private in path.read_bytes()] == []
