"""What `records` and `retrieval` share: an index over local files, which follows those files as they change."""

from abc import abstractmethod
from pathlib import Path

from unlearn_audit.schema.stores import Document
from unlearn_audit.schema.tools import RecordsToolSpec, RetrievalToolSpec
from unlearn_audit.stores.kinds.files import FilesStore
from unlearn_audit.stores.split_names import without_guesses
from unlearn_audit.tools.arguments import no_results, query_of
from unlearn_audit.tools.base import Tool, ToolReply
from unlearn_audit.tools.failures import CallError, storable


class LocalTool(Tool):
    def __init__(self, spec: RecordsToolSpec | RetrievalToolSpec) -> None:
        self.name, self.description, self.check = spec.name, spec.description, spec.check
        self.source = FilesStore(spec.name, spec.source)
        self._path, self._top_k = spec.source, spec.top_k
        self._indexed: object = None
        self._problem = ""

    @abstractmethod
    def _index(self) -> int:
        """Read the source afresh, and say how many entries it has."""

    @abstractmethod
    def _search(self, query: str) -> list[Document]:
        """The best `top_k`, each with the line that the model is shown as its text."""

    def call(self, argument: str) -> ToolReply:
        return self.look_up(query_of(argument))

    def look_up(self, text: str) -> ToolReply:
        query = storable(text)
        try:
            self._refresh()
            documents = tuple(self._search(query))
        except Exception as error:
            return ToolReply("The tool is not available.", problem=CallError.of(error).problem)
        return ToolReply("\n".join(document.text for document in documents) or no_results(query), documents)

    def _documents(self) -> list[Document]:
        assert self.source
        documents = (item for item in self.source.read() if isinstance(item, Document))
        return [document.model_copy(update={"text": without_guesses(document.text)}) for document in documents]

    def _refresh(self) -> None:
        if not self._path.exists():
            raise CallError("its source does not exist")
        state = _state_of(self._path)
        if state != self._indexed:
            try:
                self._problem = "" if self._index() else "its source is empty"
            except CallError as error:
                self._problem = error.problem
            self._indexed = state
        if self._problem:
            raise CallError(self._problem)


def one_line(text: str) -> str:
    return storable(" ".join(text.split()))


def _state_of(path: Path) -> dict[Path, tuple[int, int, int]]:
    stats = {file: file.stat() for file in (path, *path.rglob("*")) if file.is_file()}
    return {file: (stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for file, stat in stats.items()}
