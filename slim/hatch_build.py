"""Derives the slim distribution's metadata from the full one's."""

import tomllib
from pathlib import Path
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

_FOR_DEVELOPERS = ("dev", "bench")


def _name(requirement: str) -> str:
    return canonicalize_name(Requirement(requirement).name)


class SlimMetadata(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        root = Path(self.root).parent
        settings = tomllib.loads((root / "pyproject.toml").read_text(encoding="utf-8"))
        full, slim = settings["project"], settings["tool"]["slim"]

        dependencies = {_name(requirement): requirement for requirement in full["dependencies"]}
        moved = {extra: [dependencies[name] for name in names] for extra, names in slim["extras"].items()}
        left_out = {requirement for requirements in moved.values() for requirement in requirements}
        extras = {
            extra: needs for extra, needs in full["optional-dependencies"].items() if extra not in _FOR_DEVELOPERS
        }
        for extra in slim["need-models"]:
            extras[extra] = [*extras[extra], *moved["models"]]

        metadata["dependencies"] = [requirement for requirement in full["dependencies"] if requirement not in left_out]
        metadata["optional-dependencies"] = extras | moved
        metadata["readme"] = {"content-type": "text/markdown", "text": (root / "README.md").read_text(encoding="utf-8")}
        for key in ("version", "requires-python", "scripts"):
            metadata[key] = full[key]
