"""What the labels of CrossNER, BC5CDR and CADEC mean, in our own words, for prompts."""

_EVERY_DOMAIN = {
    "country": "a country, by its name",
    "location": "a named place that is not a country",
    "misc": "any other name, such as a nationality or a language",
    "organisation": "a named company, institution or other body that has no label of its own",
    "person": "a named person who has no label of their own",
}
_AWARD = {"award": "a named prize or honour"}
_EVENT = {"event": "a named event, such as a war or a festival"}
_UNIVERSITY = {"university": "a university or college"}
_DOMAINS = {
    "ai": {
        **_UNIVERSITY,
        "algorithm": "a method or model of computing or machine learning",
        "conference": "a scientific conference or journal",
        "field": "a field of research",
        "metrics": "a measure by which a system is evaluated",
        "product": "a program, system or device",
        "programlang": "a programming language",
        "researcher": "a researcher, by name",
        "task": "a problem that a system is built to solve",
    },
    "literature": {
        **_AWARD,
        **_EVENT,
        "book": "the title of a book",
        "literarygenre": "a kind of literature",
        "magazine": "a magazine or other periodical",
        "poem": "the title of a poem",
        "writer": "an author, by name",
    },
    "music": {
        **_AWARD,
        **_EVENT,
        "album": "the title of an album",
        "band": "a group of musicians",
        "musicalartist": "a singer or other musician, by name",
        "musicalinstrument": "a musical instrument",
        "musicgenre": "a style of music",
        "song": "the title of a song",
    },
    "politics": {
        **_EVENT,
        "election": "a particular election",
        "politicalparty": "a political party",
        "politician": "a politician, by name",
    },
    "science": {
        **_AWARD,
        **_EVENT,
        **_UNIVERSITY,
        "academicjournal": "a scientific journal",
        "astronomicalobject": "a planet, star or other body in space",
        "chemicalcompound": "a chemical compound",
        "chemicalelement": "a chemical element",
        "discipline": "a branch of science",
        "enzyme": "an enzyme",
        "protein": "a protein that is not an enzyme",
        "scientist": "a scientist, by name",
        "theory": "a named theory or law of science",
    },
}
CROSSNER = {f"crossner-{domain}": domain for domain in _DOMAINS}
BC5CDR, CADEC = "bc5cdr", "cadec"

# By corpus, and then by label.
DEFINITIONS = {
    **{name: _EVERY_DOMAIN | _DOMAINS[domain] for name, domain in CROSSNER.items()},
    BC5CDR: {"Chemical": "a drug or other chemical", "Disease": "a disease, disorder or symptom"},
    CADEC: {"ADR": "an adverse reaction to a drug"},
}
