from spanref.corpora import plugins
from spanref.corpora.registry import REGISTRIES


def forget_plugins():
    for registry in REGISTRIES:
        for name in registry.plugged_names():
            registry.remove(name)
    plugins._LOADED.clear()
