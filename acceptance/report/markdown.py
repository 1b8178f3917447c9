"""A document as Markdown."""

import re
from collections.abc import Iterator

from acceptance.report.document import Bullets, Document, Heading, Paragraph, Picture, Table


def markdown(document: Document) -> str:
    """Render the document's text and tables, with links to its pictures."""
    return "\n\n".join([f"# {_escaped(document.title)}", *_blocks(document)]) + "\n"


def _blocks(document: Document) -> Iterator[str]:
    for block in document.blocks:
        match block:
            case Heading():
                yield f"{'#' * block.level} {_escaped(block.text)}"
            case Paragraph():
                yield _escaped(block.text)
            case Bullets():
                yield "\n".join(f"- {_escaped(item)}" for item in block.items)
            case Picture():
                yield f"![{_escaped(block.description)}]({block.name}.png)"
            case Table():
                rows = [block.headings, ["---"] * len(block.headings), *block.texts()]
                yield "\n".join(f"| {' | '.join(map(_escaped, row))} |" for row in rows)
                if block.note:
                    yield _escaped(block.note)


def _escaped(text: str) -> str:
    """So that a name cannot end a cell, or become a link, a picture or HTML."""
    return re.sub(r"([\\|\[\]*])", r"\\\1", text).replace("<", "&lt;").replace("\n", " ")
