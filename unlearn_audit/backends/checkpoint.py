"""Find a model's files, hash them, and hand an engine those files and no others.

Files are chosen by name. So the digest of a hub revision does not depend on what else is in the cache, and training
data left beside a checkpoint is neither named nor hashed in a certificate. Engines load from a folder of links to the
chosen files, so a file that was not hashed cannot change what the model does.
"""

import hashlib
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

from unlearn_audit.backends.quiet import quiet_libraries
from unlearn_audit.errors import InputError
from unlearn_audit.schema.model import FileDigest, ModelSpec

_TEMPLATES = "additional_chat_templates"
_SETTINGS = (
    *("config.json", "generation_config.json", "*processor_config.json", "quant*_config.json", "hf_quant_config.json"),
    *("tokenizer*.json", "tokenizer.model*", "special_tokens_map.json", "added_tokens.json", "tekken.json"),
    *("vocab.*", "merges.txt", "*.model", "*.tiktoken", "chat_template.*", f"{_TEMPLATES}/*.jinja"),
)
# No engine reads these. They are hashed so that an ordinary folder gets the digest that `model_signing` gives it.
_PAPERS = ("README.md", "LICENSE*")
_REHASH_BELOW = 1 << 24


@dataclass(frozen=True)
class _Layout:
    key: str
    config: str
    settings: tuple[str, ...]
    weights: tuple[str, ...]
    pickles: tuple[str, ...]


_CHECKPOINT = _Layout("checkpoint", "config.json", _SETTINGS, ("model*.safetensors*",), ("pytorch_model*.bin*",))
_ADAPTER = _Layout(
    "adapter", "adapter_config.json", ("adapter_config.json",), ("adapter_model.safetensors",), ("adapter_model.bin",)
)


@dataclass(frozen=True)
class ModelFiles:
    key: str
    """`checkpoint` or `adapter`."""
    name: str
    folder: Path
    paths: tuple[str, ...]
    commit: str | None

    def digests(self) -> tuple[FileDigest, ...]:
        try:
            with ThreadPoolExecutor(8) as pool:
                hashes = list(pool.map(_sha256, (self.folder / path for path in self.paths)))
        except OSError as error:
            raise _bad(self.key, f"has a file that cannot be read ({error.strerror})", "Check its files.") from None
        return tuple(FileDigest(path=path, sha256=sha256) for path, sha256 in zip(self.paths, hashes, strict=True))

    def link_into(self, parent: Path) -> Path:
        view = parent / self.key
        for path in self.paths:
            (view / path).parent.mkdir(parents=True, exist_ok=True)
            (view / path).symlink_to((self.folder / path).resolve())
        return view

    def read_json(self, path: str) -> dict[str, Any]:
        """Empty if there is no such file."""
        try:
            return {**json.loads((self.folder / path).read_bytes())} if path in self.paths else {}
        except (OSError, ValueError, TypeError, RecursionError):
            raise _bad(self.key, f"has a damaged {path}", "Save or download it again.") from None


def is_paper(path: str) -> bool:
    return any(fnmatchcase(path, pattern) for pattern in _PAPERS)


def root_digest(files: tuple[FileDigest, ...]) -> str:
    """As OpenSSF model-signing computes it: SHA-256 over the files' raw digests, in path order."""
    ordered = sorted(files, key=lambda file: PurePosixPath(file.path))
    return hashlib.sha256(b"".join(bytes.fromhex(file.sha256) for file in ordered)).hexdigest()


def find_checkpoint(spec: ModelSpec, *, offline: bool = False) -> ModelFiles:
    files = _find(spec.checkpoint or "", spec.revision, _CHECKPOINT, spec, offline)
    for index in (path for path in files.paths if path.endswith(".index.json")):
        shards = files.read_json(index).get("weight_map")
        if not isinstance(shards, dict) or any(shard not in files.paths for shard in shards.values()):
            raise _bad("checkpoint", f"lacks a file that its {index} lists", "Save or download it again.")
    for config in ("config.json", "tokenizer_config.json"):
        # `other/repo--module.Class` would run code from elsewhere, which the digest does not cover.
        if "--" in str(files.read_json(config).get("auto_map")) and spec.trust_remote_code:
            raise _bad("checkpoint", "takes code from another repository", "Copy it in, and edit `auto_map` to match.")
    return files


def find_adapter(spec: ModelSpec, *, offline: bool = False) -> ModelFiles | None:
    return _find(spec.adapter, None, _ADAPTER, spec, offline) if spec.adapter else None


def _find(source: str, revision: str | None, layout: _Layout, spec: ModelSpec, offline: bool) -> ModelFiles:
    local = Path(source).is_absolute()
    if local and not Path(source).is_dir():
        raise _bad(layout.key, "is not a folder", "Give a folder, relative to the file that names it, or a hub id.")
    others = layout.settings + (("*.py",) if spec.trust_remote_code else ()) + (_PAPERS if local else ())
    for weights in (layout.weights, layout.pickles) if spec.allow_pickle else (layout.weights,):
        folder = Path(source) if local else _snapshot(source, revision, others + weights, layout.key, offline)
        if not (folder / layout.config).is_file():
            fix = "Name the folder that `save_pretrained` wrote: a base model as `checkpoint`, a LoRA as `adapter`."
            raise _bad(layout.key, f"has no {layout.config}", fix)
        if _matching(folder, weights):
            name, commit = (folder.name, None) if local else (source, folder.name)
            return ModelFiles(layout.key, name, folder, _matching(folder, others + weights), commit)
    fix = "Save it as safetensors. If it is a .bin file that you trust, set `allow_pickle: true`."
    raise _bad(layout.key, "has no weights that may be loaded", fix)


def _matching(folder: Path, patterns: tuple[str, ...]) -> tuple[str, ...]:
    files = (path for path in (*folder.glob("*"), *folder.glob(f"{_TEMPLATES}/*.jinja")) if not path.is_dir())
    names = (path.relative_to(folder).as_posix() for path in sorted(files))
    return tuple(name for name in names if any(fnmatchcase(name, pattern) for pattern in patterns))


@cache  # A branch may move between hashing and loading, so a process asks once.
def _snapshot(repo: str, revision: str | None, patterns: tuple[str, ...], key: str, offline: bool) -> Path:
    quiet_libraries()
    from huggingface_hub import snapshot_download

    try:
        return Path(
            snapshot_download(
                repo,
                revision=revision,
                allow_patterns=list(patterns),
                ignore_patterns=[f"*/{pattern}" for pattern in patterns],
                local_files_only=offline,
            )
        )
    except Exception as error:
        if offline:
            fix = "Download it first with `hf download`, or point HF_HOME at a cache that holds it."
            raise _bad(key, "is not a folder, and not complete in this machine's hub cache", fix) from None
        fix = "Check the spelling, `revision` and the network. For a gated or private model, set HF_TOKEN."
        raise _bad(key, f"is not a folder, and the hub did not give it ({type(error).__name__})", fix) from None


def _sha256(path: Path) -> str:
    stat = path.stat()
    digest = _hash_file.__wrapped__ if stat.st_size < _REHASH_BELOW else _hash_file
    return digest(path, (stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))


@cache  # Many requests may name one model, whose weights take minutes to hash.
def _hash_file(path: Path, _version: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _bad(key: str, problem: str, fix: str) -> InputError:
    return InputError(f"The {key} {problem}.", fix=fix, place=f"model.{key}")
