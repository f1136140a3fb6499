"""Imported once, by the process that all commands are forked from. So kills land where a command does its work.

The PDFs' pages are left blank: laying them out is most of a command's time, and writes nothing. The HTML certificate
has the same words.
"""

import gc
from importlib import import_module
from pkgutil import walk_packages

from unlearn_audit import certificate, registry
from unlearn_audit.certificate import letter, pages, rendering
from unlearn_audit.inputs.labels import listed_names
from unlearn_audit.probes import catalogue

for package in ("cli", "audit", "certificate", "backends.engines.openai", "stores.formats", "stores.kinds"):
    for module in walk_packages(import_module(f"unlearn_audit.{package}").__path__, f"unlearn_audit.{package}."):
        import_module(module.name)
for name in ("httpcore", "openpyxl", "jinja2.sandbox", "unlearn_audit.tools.records", "unlearn_audit.tools.retrieval"):
    import_module(name)
for kind in registry.NOUNS:
    registry.providers(kind)
catalogue.all_families()
catalogue.phrases()
listed_names("Reads the lists of names", alone=True)

certificate.check_renderer()
_BLANK = rendering.lay_out("<title>Blank</title>")
pages.lay_out = letter.lay_out = lambda html: _BLANK
for template in rendering._environment().list_templates(["html"]):
    rendering._environment().get_template(template)

gc.freeze()  # Or each command would walk all of this, and so copy it.
