import os
import shutil
import subprocess
import sys

import pytest

from tests.stores import builders as build
from tests.stores.customers import FIRST, LAST, as_lines, assert_clean, assert_holds_her, customers, reasons, searched
from tests.stores.papers import needs
from tests.stores.people import EMAIL, KEPT_NAME, NAME, found, places
from unlearn_audit.stores.formats import git_objects

PRUNE = [["reflog", "expire", "--expire=now", "--all"], ["gc", "--prune=now"]]


class Repository:
    def __init__(self, folder, *options):
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        self.git("init", "-b", "main", *options)
        self.commit({"keep.txt": KEPT_NAME})

    def git(self, *words):
        settings = ["-c", "user.name=Bot", "-c", "user.email=bot@example.com", "-c", "protocol.file.allow=always"]
        environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_SYSTEM": os.devnull}
        environment["PATH"] = os.path.dirname(sys.executable) + os.pathsep + environment["PATH"]  # noqa: PTH120
        done = subprocess.run(["git", *settings, *words], cwd=self.folder, env=environment, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode().strip()

    def commit(self, files, *options):
        """`None` removes a file."""
        for name, content in files.items():
            if content is None:
                self.git("rm", name)
            else:
                build.write_files(self.folder, {name: content})
        self.git("add", ".")
        self.git("commit", "--allow-empty", "-m", "Change", *options)
        return self.git("rev-parse", "HEAD")[:10]

    def prune(self):
        for words in PRUNE:
            self.git(*words)


def with_history(folder, *, planted, options=()):
    """A file that is edited, so that a pack holds it as deltas, and then removed."""
    repository, rows = Repository(folder, *options), customers("git", planted=False, rows=400)[0]
    repository.commit({"old/rows.jsonl": as_lines(rows)})
    holder = repository.commit({"old/rows.jsonl": as_lines(customers("git", planted=planted, rows=400)[0][:-1])})
    repository.commit({"old/rows.jsonl": None})
    return repository, holder


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.stores
def test_a_removed_file_is_found_and_a_rewrite_clears_it(tmp_path, packed):
    repository, holder = with_history(tmp_path / "deep/down", planted=True)
    if packed:
        repository.git("gc")
    result = searched(tmp_path)
    assert_holds_her(result)
    [match] = result.matches
    assert f"commit {holder}, a git blob, line " in match.place
    assert "old/rows.jsonl" in match.locator
    assert "git filter-repo" in match.remedy
    repository.git("filter-repo", "--force", "--invert-paths", "--path", "old/rows.jsonl")
    repository.prune()
    assert_clean(searched(tmp_path))


@pytest.mark.parametrize("options", [[], ["--object-format=sha256"]])
@pytest.mark.stores
def test_a_clean_repository_with_all_its_side_files(tmp_path, options):
    repository, _ = with_history(tmp_path, planted=False, options=options)
    repository.git("tag", "-a", "v1", "-m", "First")
    repository.git("-c", "pack.writeReverseIndex=true", "repack", "-adb", "--cruft")
    repository.git("multi-pack-index", "write")
    repository.git("commit-graph", "write", "--reachable", "--changed-paths")
    repository.git("update-index", "--index-version", "4", "--untracked-cache")
    repository.commit({"empty": "", "note.txt": "Hello"})
    assert_clean(searched(tmp_path))


def amend(repository):
    repository.commit({"a.txt": NAME})
    repository.commit({"a.txt": "Hello"}, "--amend")


def unstage(repository):
    (repository.folder / "a.txt").write_text(NAME)
    repository.git("add", "a.txt")
    repository.git("rm", "-f", "a.txt")


def stash(repository):
    (repository.folder / "keep.txt").write_text(NAME)
    repository.git("stash")


@pytest.mark.parametrize(
    ("leave", "version", "first"),
    [(amend, "(on no branch)", None), (unstage, "in no commit", None), (stash, "(a stash)", "stash clear")],
)
@pytest.mark.stores
def test_what_no_branch_holds_is_found_and_pruning_clears_it(tmp_path, leave, version, first):
    leave(repository := Repository(tmp_path))
    [match] = searched(tmp_path).matches
    assert version in match.place
    assert " && ".join("git " + " ".join(words) for words in PRUNE) in match.remedy
    assert "filter-repo" not in match.remedy
    if first:
        assert f"git {first}" in match.remedy
        repository.git(*first.split())
    repository.prune()
    assert_clean(searched(tmp_path))


HOLDS_THE_NAME = {
    "message": lambda repository: repository.commit({}, "-m", f"Asked for by {NAME}"),
    "author": lambda repository: repository.commit({}, "--author", f"{NAME} <a@example.com>"),
    "tag": lambda repository: repository.git("tag", "-a", "v1", "-m", NAME),
    "file name": lambda repository: repository.commit({"zofia_mueller.txt": ""}),
    "path": lambda repository: repository.commit({f"{FIRST}/{LAST}.txt": "Hello"}),
    "columns": lambda repository: repository.commit({"a.csv": f"given_name,id,family_name\n{FIRST},1,{LAST}\n"}),
    "archive": lambda repository: repository.commit({"a.zip": build.zip_bytes({"b.txt": NAME})}),
}


@pytest.mark.stores
@pytest.mark.parametrize("name", HOLDS_THE_NAME)
def test_every_kind_of_object_in_a_bare_clone(tmp_path, name):
    HOLDS_THE_NAME[name](repository := Repository(tmp_path / "work"))
    repository.git("clone", "--bare", "--no-local", ".", "../bare")
    result = searched(tmp_path / "bare")
    assert (found(result), result.unreadable) == ({"name"}, ())
    assert not any(FIRST.lower() in place.lower() for place in places(result))


def test_a_path_that_is_only_staged(tmp_path):
    repository = Repository(tmp_path)
    repository.git("update-index", "--index-version", "4")
    blob = repository.git("rev-parse", "HEAD:keep.txt")
    for name in ("zofia_a.txt", "zofia_mueller.txt"):
        repository.git("update-index", "--add", "--cacheinfo", f"100644,{blob},{name}")
    assert found(searched(tmp_path)) == {"name"}


@pytest.mark.stores
@pytest.mark.parametrize("how", [["clone", "--shared", ".", "../other"], ["worktree", "add", "../other"]])
def test_objects_that_lie_outside_of_the_store_are_followed(tmp_path, how):
    repository, _ = with_history(tmp_path / "first", planted=True)
    repository.git(*how)
    assert_holds_her(searched(tmp_path / "other"))
    assert len(searched(tmp_path).matches) == 1
    shutil.rmtree(tmp_path / "first")
    assert "missing" in reasons(searched(tmp_path / "other"))


@pytest.mark.stores
@pytest.mark.parametrize(("option", "reason"), [("--depth=1", "shallow"), ("--filter=blob:none", "partial")])
def test_a_clone_that_lacks_history_is_not_clean(tmp_path, option, reason):
    repository, _ = with_history(tmp_path / "first", planted=True)
    repository.git("config", "uploadpack.allowFilter", "true")
    repository.git("clone", option, repository.folder.as_uri(), "../other")
    assert reason in reasons(searched(tmp_path / "other"))
    shutil.make_archive(tmp_path / "store/backup", "tar", tmp_path / "other")
    assert reason in reasons(searched(tmp_path / "store"))


@pytest.mark.stores
@pytest.mark.parametrize("planted", [False, True])
@pytest.mark.parametrize("how", ["loose", "packed", "bundle"])
def test_a_repository_in_an_archive(tmp_path, how, planted):
    repository, _ = with_history(tmp_path / "work", planted=planted)
    (tmp_path / "store").mkdir()
    if how == "bundle":
        repository.git("bundle", "create", "../store/backup", "--all")
    else:
        repository.git("gc" if how == "packed" else "status")
        shutil.make_archive(tmp_path / "store/backup", "gztar", repository.folder)
    (assert_holds_her if planted else assert_clean)(searched(tmp_path / "store"))


@pytest.mark.stores
def test_large_file_storage(tmp_path):
    needs("git-lfs")
    repository = Repository(tmp_path / "work")
    repository.git("lfs", "install", "--local")
    repository.git("lfs", "track", "*.csv")
    holder = repository.commit({"a.csv": f"given_name,id,family_name\n{FIRST},1,{LAST}\n"})
    repository.commit({"a.csv": None})
    result = searched(repository.folder)
    assert (found(result), result.unreadable) == ({"name"}, ())
    assert f"git LFS, commit {holder}" in places(result)[0]
    assert "git lfs prune --force" in result.matches[0].remedy
    repository.git("clone", "--no-local", ".", "../other")
    assert "git lfs fetch" in reasons(searched(tmp_path / "other"))

    repository.git("filter-repo", "--force", "--invert-paths", "--path", "a.csv")
    repository.prune()
    assert found(searched(repository.folder)) == {"name"}
    repository.git("lfs", "prune", "--force")
    assert_clean(searched(repository.folder))


@pytest.mark.stores
def test_damaged_and_oversized_objects(tmp_path, monkeypatch):
    repository, _ = with_history(tmp_path, planted=False)
    repository.git("gc")
    monkeypatch.setattr(git_objects, "MAX_WHOLE", 1000)
    assert "over the limit" in reasons(searched(tmp_path))
    [pack] = tmp_path.rglob("*.pack")
    pack.chmod(0o644)
    pack.write_bytes(pack.read_bytes()[:-100])
    assert "damaged" in reasons(searched(tmp_path))


def test_no_program_that_the_repository_names_is_run(tmp_path):
    repository = Repository(tmp_path)
    repository.commit({".gitattributes": "* filter=mark", "a.txt": EMAIL})
    for setting in ("core.fsmonitor", "filter.mark.smudge", "filter.mark.clean"):
        repository.git("config", setting, "touch ran #")
    assert found(searched(tmp_path)) == {"email"}
    assert not (tmp_path / "ran").exists()
    repository.git("status")
    assert (tmp_path / "ran").exists()


@pytest.mark.stores
def test_a_message_and_an_author_are_rewritten(tmp_path):
    repository = Repository(tmp_path / "work")
    repository.commit({"a.txt": "Hello"}, "--author", f"{NAME} <a@example.com>", "-m", f"Asked for by {EMAIL}")
    build.write_files(tmp_path, {"messages": f"{EMAIL}==>someone", "authors": "Someone <a@example.com>"})
    repository.git("filter-repo", "--force", "--replace-message", "../messages", "--mailmap", "../authors")
    repository.prune()
    [match] = searched(repository.folder).matches
    assert (match.locator.partition(",")[0], match.remedy[:16]) == ("file .git/COMMIT_EDITMSG", "delete this file")
    (repository.folder / ".git/COMMIT_EDITMSG").unlink()
    assert_clean(searched(repository.folder))
