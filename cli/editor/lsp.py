"""The editor service over the Language Server Protocol."""

from __future__ import annotations

import asyncio
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

from lsprotocol import types as lsp
from pygls.lsp.server import LanguageServer
from pygls.uris import from_fs_path, to_fs_path

import odds
from cli.editor.keywords import TOKEN_KINDS
from cli.editor.service import Diagnostic, Draft
from cli.editor.workspace import chapters

_SEVERITIES = {
    "error": lsp.DiagnosticSeverity.Error,
    "warning": lsp.DiagnosticSeverity.Warning,
    "note": lsp.DiagnosticSeverity.Information,
}
_KINDS = {
    "keyword": lsp.CompletionItemKind.Keyword,
    **dict.fromkeys(("function", "rule", "process", "term"), lsp.CompletionItemKind.Function),
    **dict.fromkeys(("outcome", "row"), lsp.CompletionItemKind.EnumMember),
    **dict.fromkeys(("state", "column"), lsp.CompletionItemKind.Field),
}
_LEGEND = lsp.SemanticTokensLegend([kind.replace("dice", "macro") for kind in TOKEN_KINDS], [])


class Server(LanguageServer):
    def __init__(self, book: Path | None, limits: odds.Limits) -> None:
        super().__init__("odds", "", text_document_sync_kind=lsp.TextDocumentSyncKind.Full)
        self._book, self._limits = book, limits
        self._chapters: dict[Path, dict[Path, str]] = {}
        """For each open file, its rulebook as it was when a file was last opened or saved."""
        self._findings: dict[str, list[Diagnostic]] = {}
        self._uris: dict[str, str] = {}
        # In a process of its own, so that typing is not held up.
        self._verifier = ProcessPoolExecutor(1, get_context("spawn"))

    def serve(self) -> None:
        self.feature(lsp.TEXT_DOCUMENT_DID_OPEN)(_opened_or_saved)
        self.feature(lsp.TEXT_DOCUMENT_DID_SAVE)(_opened_or_saved)
        self.feature(lsp.TEXT_DOCUMENT_DID_CHANGE)(_changed)
        self.feature(lsp.TEXT_DOCUMENT_COMPLETION, lsp.CompletionOptions(trigger_characters=["."]))(
            _completions
        )
        self.feature(lsp.TEXT_DOCUMENT_DEFINITION)(_definition)
        self.feature(lsp.TEXT_DOCUMENT_HOVER)(_hover)
        self.feature(lsp.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, _LEGEND)(_tokens)
        try:
            self.start_io()
        finally:
            self._verifier.shutdown(wait=False, cancel_futures=True)

    def path(self, uri: str) -> Path:
        path = Path(to_fs_path(uri) or uri).absolute()
        self._uris[str(path)] = uri
        return path

    def uri(self, file: str) -> str:
        return self._uris.get(file) or from_fs_path(file) or file

    def files(self, uri: str) -> dict[str, str]:
        file = self.path(uri)
        unsaved = {self.path(uri): document.source for uri, document in self.workspace.text_documents.items()}
        if file not in self._chapters:
            root = self._book or Path(self.workspace.root_path or file.parent)
            self._chapters[file] = chapters(file, root.absolute(), unsaved, self._limits)
        return {str(path): unsaved.get(path, text) for path, text in self._chapters[file].items()}

    def draft(self, uri: str) -> Draft:
        return Draft(self.files(uri), self._limits)

    async def verify(self, uri: str) -> None:
        self._chapters.clear()
        self.publish(uri)
        files = self.files(uri)
        findings = await asyncio.wrap_future(self._verifier.submit(_findings, files, self._limits))
        self._findings |= {file: [found for found in findings if found.place.file == file] for file in files}
        if uri in self.workspace.text_documents:
            self.publish(uri)

    def publish(self, uri: str) -> None:
        """A finding stays until the next save, for as long as its line does."""
        files = self.files(uri)
        mistakes = Draft(files, self._limits).mistakes()
        for file, text in files.items():
            lines = text.splitlines()
            own = [mistake for mistake in mistakes if mistake.place.file == file]
            for found in self._findings.get(file, ()):
                if at := [n for n, line in enumerate(lines, 1) if line.split() == found.place.source.split()]:
                    line = min(at, key=lambda n: abs(n - found.place.line))
                    own.append(found._replace(place=replace(found.place, line=line)))
            told = lsp.PublishDiagnosticsParams(self.uri(file), list(map(self._diagnostic, own)))
            self.text_document_publish_diagnostics(told)

    def _diagnostic(self, found: Diagnostic) -> lsp.Diagnostic:
        message = f"{found.message}\nhelp: {found.help}" if found.help else found.message
        severity = _SEVERITIES[found.severity]
        return lsp.Diagnostic(self.range(found.place), message, severity, found.check or None, source="odds")

    def range(self, place: odds.Place) -> lsp.Range:
        units, start = self.workspace.position_codec.client_num_units, place.column - 1
        ends = (units(place.source[:column]) for column in (start, start + place.width))
        return lsp.Range(*(lsp.Position(place.line - 1, character) for character in ends))

    def cursor(self, uri: str, position: lsp.Position) -> tuple[str, int, int]:
        at = self.workspace.get_text_document(uri).position_from_client_units(position)
        return str(self.path(uri)), at.line + 1, at.character + 1


def _findings(files: dict[str, str], limits: odds.Limits) -> list[Diagnostic]:
    return Draft(files, limits).findings()


async def _opened_or_saved(
    ls: Server, params: lsp.DidOpenTextDocumentParams | lsp.DidSaveTextDocumentParams
) -> None:
    await ls.verify(params.text_document.uri)


def _changed(ls: Server, params: lsp.DidChangeTextDocumentParams) -> None:
    ls.publish(params.text_document.uri)


def _completions(ls: Server, params: lsp.CompletionParams) -> list[lsp.CompletionItem]:
    uri = params.text_document.uri
    return [
        lsp.CompletionItem(
            text,
            kind=_KINDS.get(kind, lsp.CompletionItemKind.Variable),
            detail=detail,
            sort_text=f"{rank:05}",
        )
        for rank, (text, kind, detail) in enumerate(
            ls.draft(uri).completions(*ls.cursor(uri, params.position))
        )
    ]


def _definition(ls: Server, params: lsp.DefinitionParams) -> lsp.Location | None:
    uri = params.text_document.uri
    place = ls.draft(uri).definition(*ls.cursor(uri, params.position))
    return lsp.Location(ls.uri(place.file), ls.range(place)) if place else None


def _hover(ls: Server, params: lsp.HoverParams) -> lsp.Hover | None:
    uri = params.text_document.uri
    if not (found := ls.draft(uri).hover(*ls.cursor(uri, params.position))):
        return None
    text = "\n".join((found.title, *found.lines))
    return lsp.Hover(lsp.MarkupContent(lsp.MarkupKind.PlainText, text), ls.range(found.place))


def _tokens(ls: Server, params: lsp.SemanticTokensParams) -> lsp.SemanticTokens:
    """Each token is five numbers, and its start counts from that of the one before."""
    uri, data, last = params.text_document.uri, list[int](), lsp.Position(0, 0)
    for place, kind in ls.draft(uri).tokens(str(ls.path(uri))):
        span = ls.range(place)
        down = span.start.line - last.line
        across = span.start.character - (0 if down else last.character)
        data += (down, across, span.end.character - span.start.character, TOKEN_KINDS.index(kind), 0)
        last = span.start
    return lsp.SemanticTokens(data)
