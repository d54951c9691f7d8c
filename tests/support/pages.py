"""A small study of planted outputs, for the tests of its report's page."""

import json

import yaml

MARKUP = "</script><script>window.ran = 1</script><img src=x onerror='window.ran = 1'><!--"
# Each document's text, its gold, and what is planted as its tsv and its ojson.
DOCUMENTS = {
    "a-overlap": (
        "🤒 dolor lumbar agudo y tos",
        [(2, 7), (2, 14), (8, 20), (23, 26)],
        "dolor lumbar\tS\nlumbar agudo\tS\nagudo y\tS",
        [(2, 14, "dolor lumbar", "S"), (22, 25, "tos", "S"), (23, 26, "tos", "X")],
    ),
    "b-markup": (
        f"tos {MARKUP}",
        [(0, 3)],
        f"tos\tS\n{MARKUP}!\tS\n{MARKUP}",
        [(0, 3, "tos", "S")],
    ),
    "c-clean": ("asma", [(0, 4)], "asma\tS", [(0, 4, "asma", "S")]),
}
# Whatever reaches past the screen, and lies in nothing that scrolls sideways.
CUT_OFF = """() => [...document.querySelectorAll("body *")]
    .filter((node) => node.getBoundingClientRect().right > document.documentElement.clientWidth + 1)
    .filter((node) => !node.parentElement.closest(".scroll"))
    .map((node) => node.outerHTML.slice(0, 80))"""
# Each figure and name of a table that is not wholly on the screen.
OFF_SCREEN = """() => [...document.querySelectorAll("section:not([hidden]) .sortable td")]
    .filter((cell) => cell.getBoundingClientRect().right > innerWidth
        || cell.scrollWidth > cell.clientWidth + 8)
    .map((cell) => cell.textContent)"""


def write_planted_study(folder, system="planted", **changes):
    def write(name, lines):
        (folder / name).write_text("\n".join(map(json.dumps, lines)))

    def entities(items):
        keys = ("start", "end", "text", "label")
        return json.dumps({"entities": [dict(zip(keys, item, strict=True)) for item in items]})

    lines = [
        {"id": name, "text": text, "spans": [{"start": s, "end": e, "label": "S"} for s, e in gold]}
        for name, (text, gold, _, _) in DOCUMENTS.items()
    ]
    write("test.jsonl", lines)
    write("tsv.jsonl", [{"id": name, "output": d[2]} for name, d in DOCUMENTS.items()])
    write("ojson.jsonl", [{"id": name, "output": entities(d[3])} for name, d in DOCUMENTS.items()])
    study = {
        "description": MARKUP,
        "tasks": {MARKUP: {"test": "test.jsonl"}},
        "formats": ["tsv", "ojson"],
        "imported": [
            {"path": f"{fmt}.jsonl", "system": system, "format": fmt} for fmt in ("tsv", "ojson")
        ],
    }
    (folder / "study.yaml").write_text(yaml.safe_dump(study | changes))
    return folder / "study.yaml"


def listed(page, side):
    return [row.split("\t") for row in page.locator(f"#side-{side} tr").all_inner_texts()]


def documents(page):
    return page.locator("#document option").all_inner_texts()


def open_tab(page, tab):
    page.locator("nav").get_by_role("link", name=tab).click()
    page.locator("nav a[aria-current]", has_text=tab).wait_for()
