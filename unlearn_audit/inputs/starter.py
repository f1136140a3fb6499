"""The files that `init` writes."""

from pathlib import Path

from unlearn_audit.errors import InputError
from unlearn_audit.inputs.editors import editor_schemas
from unlearn_audit.resources import TEMPLATES


def write_starter(folder: Path | str) -> list[Path]:
    """Writes a request that runs as it is, and returns its files, the request first. It never overwrites."""
    folder, source = Path(folder), TEMPLATES / "init"
    templates = sorted(source.rglob("*.*"), key=lambda path: (path.name != "request.yaml", path))
    files = {folder / path.relative_to(source): path.read_text(encoding="utf-8") for path in templates}
    files |= {folder / "schemas" / name: text for name, text in editor_schemas().items()}
    try:
        for path in (path for path in files if path.exists() or path.is_symlink()):
            raise InputError("This file exists already, so nothing was written.", fix="Name a new folder.", file=path)
        for path in files:
            path.parent.mkdir(parents=True, exist_ok=True)
        for path, text in files.items():
            with path.open("x", encoding="utf-8") as file:
                file.write(text)
    except OSError as error:
        fix = "Name a folder that you may write to."
        raise InputError(f"The files cannot be written ({error.strerror}).", fix=fix, file=folder) from None
    return list(files)
