from spanref.corpora import plugins
from spanref.corpora.registry import REGISTRIES


def forget_plugins():
    for registry in REGISTRIES:
        for name in list(registry._entries):
            if registry.plugin_digest(name):
                registry.remove(name)
    plugins._LOADED.clear()
