"""Synthetic corpora in the layouts of DisTEMIST and CARMEN-I."""

SECRET = "Zoraida"


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode())
    return folder


def distemist_files(train=(750, 8065), test=(250, 2598)):
    """Each part has so many documents and rows."""
    files = {}
    for part, folder, (documents, rows) in (
        ("training", "training", train),
        ("test", "test_annotated", test),
    ):
        lines = ["filename\tmark\tlabel\toff0\toff1\tspan"]
        for number in range(documents):
            name, mentions = f"{part}-{number}", len(range(number, rows, documents))
            files[f"root/{folder}/text_files/{name}.txt"] = "asma " * mentions + f"{name}.\n"
            lines += [f"{name}\tT\tENFERMEDAD\t{5 * n}\t{5 * n + 4}\tasma" for n in range(mentions)]
        table = f"root/{folder}/subtrack1_entities/distemist_subtrack1_{part}_mentions.tsv"
        files[table] = "\n".join(lines)
    return files


def carmen_files():
    """Three files belong to the subset, one of them with no span. Two others do not."""
    spans = "T1\tENFERMEDAD 0 4\tasma\nT2\tSINTOMA 7 10\ttos\nT3\tHUMANO 14 21\t" + SECRET
    files = {"CARMEN1_mappings.tsv": "filename\tlanguage\tner_annotations\n"}
    for name, language, annotations in [
        ("IA_1", "es", spans),
        ("IA_2", "es", spans.partition("\n")[0]),
        ("IA_3", "es", ""),
        ("IA_4", "cat", spans),
        ("IR_5", "es", None),
    ]:
        files["CARMEN1_mappings.tsv"] += f"CARMEN-I_{name}\t{language}\t{annotations is not None}\n"
        files[f"txt/replaced/CARMEN-I_{name}.txt"] = f"asma y tos de {SECRET} {name[-1]}.\n"
        if annotations is not None:
            files[f"ann/replaced/ner/CARMEN-I_{name}.ann"] = annotations
    return files
