"""A document as an A4 PDF."""

from functools import cache, lru_cache
from io import BytesIO
from typing import Any
from xml.sax.saxutils import escape

from reportlab import platypus, rl_config
from reportlab.lib.enums import TA_LEFT, TA_RIGHT
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.ttfonts import TTFont

from acceptance.report import document as doc
from acceptance.report.fonts import code_point, drawable, font_path

_MARGIN = 42
_WIDTH = A4[0] - 2 * _MARGIN - 12
_REGULAR, _BOLD = "DejaVu", "DejaVu-Bold"
_CJK_FONTS = {"shift_jis": "HeiseiKakuGo-W5", "gbk": "STSong-Light", "euc_kr": "HYGothic-Medium"}
_GREY, _RULE, _HEADER = "#4c5860", "#cfd6db", "#f1f4f6"
_LONGEST_CELL = 1500
_ROWS_PER_TABLE = 100


@cache
def _register_fonts() -> None:
    rl_config.useA85 = 0  # encoding pictures as text is slow, and makes the file larger
    pdfmetrics.registerFont(TTFont(_REGULAR, font_path()))
    pdfmetrics.registerFont(TTFont(_BOLD, font_path(bold=True)))


@cache
def _in_other_font(character: str) -> str:
    """Chinese, Japanese and Korean, in the fonts that PDF readers supply."""
    for encoding, font in _CJK_FONTS.items():
        if character.encode(encoding, "ignore"):
            pdfmetrics.registerFont(UnicodeCIDFont(font))
            return f'<font name="{font}">{character}</font>'
    return code_point(character)


def _text(text: str, size: float = 9, *, bold: bool = False, **style: Any) -> Any:
    paragraph_style = ParagraphStyle(
        "text", fontName=_BOLD if bold else _REGULAR, fontSize=size, leading=1.3 * size, **style
    )
    return platypus.Paragraph(drawable(escape(text), _in_other_font), paragraph_style)


def _bullets(items: Any) -> list[Any]:
    return [
        _text(f"• {item[:_LONGEST_CELL]}", leftIndent=9, firstLineIndent=-8, spaceAfter=2)
        for item in items
    ]


def _image(picture: doc.Picture, width: float) -> Any:
    columns, rows = ImageReader(BytesIO(picture.data)).getSize()
    scale = min(width / columns, 0.8 * A4[1] / rows)
    return platypus.Image(BytesIO(picture.data), columns * scale, rows * scale)


@lru_cache(4096)
def _text_width(text: str, size: float) -> float:
    return float(pdfmetrics.stringWidth(text, _BOLD, size))


def _widths(table: doc.Table, size: float, padding: float, total: float) -> list[float]:
    """Narrow columns get what they need, and the wide ones share the rest."""

    def width(text: str) -> float:
        return _text_width(text, size) + 2 * padding + 1

    columns = zip(table.headings, *table.texts(), strict=True)
    needs = [max(map(width, [*heading.split(), *set(cells)])) for heading, *cells in columns]
    if sum(needs) <= total:
        return [need + (total - sum(needs)) / len(needs) for need in needs]
    widths = [0.0] * len(needs)
    left = total
    for done, index in enumerate(sorted(range(len(needs)), key=needs.__getitem__)):
        widths[index] = min(needs[index], left / (len(needs) - done))
        left -= widths[index]
    return widths


def _table(table: doc.Table, width: float = _WIDTH) -> list[Any]:
    size, padding = (5.8, 1.0) if table.dense else (9.0 if table.large else 7.2, 3.0)
    widths = _widths(table, size, padding, width)

    def content(cell: doc.Cell, column: int) -> Any:
        # A plain string is many times faster than a paragraph, but it cannot wrap.
        fits = _text_width(cell.text, size) <= widths[column] - 2 * padding
        if fits and drawable(cell.text) == cell.text:
            return cell.text
        side = TA_LEFT if table.prose or not column else TA_RIGHT
        text, colour = cell.text[:_LONGEST_CELL], cell.colour or "black"
        return _text(text, size, bold=cell.bold, alignment=side, textColor=colour)

    header = [doc.Cell(heading, "black", _HEADER, bold=True) for heading in table.headings]
    cells = table.cells()
    flowables = []
    for start in range(0, len(cells), _ROWS_PER_TABLE):  # splitting one long table is quadratic
        rows = [header, *cells[start : start + _ROWS_PER_TABLE]]
        style: list[tuple[Any, ...]] = [
            ("FONT", (0, 0), (-1, -1), _REGULAR, size),
            ("ALIGN", (1, 0), (-1, -1), "LEFT" if table.prose else "RIGHT"),
            ("VALIGN", (0, 0), (-1, -1), "TOP" if table.prose else "MIDDLE"),
            ("LINEBELOW", (0, 0), (-1, -1), 0.3, _RULE),
            *((f"{side}PADDING", (0, 0), (-1, -1), padding) for side in ("LEFT", "RIGHT")),
            *((f"{side}PADDING", (0, 0), (-1, -1), 2) for side in ("TOP", "BOTTOM")),
        ]
        for y, row in enumerate(rows):
            for x, cell in enumerate(row):
                if cell.background:
                    style.append(("BACKGROUND", (x, y), (x, y), cell.background))
                    style.append(("TEXTCOLOR", (x, y), (x, y), cell.colour))
                if cell.bold:
                    style.append(("FONT", (x, y), (x, y), _BOLD, size))
        data = [[content(cell, x) for x, cell in enumerate(row)] for row in rows]
        if len(rows) <= 21 and not table.prose:
            style.append(("NOSPLIT", (0, 0), (-1, -1)))
        part = platypus.Table(data, widths, style=style, repeatRows=1, splitInRow=table.prose)
        part.spaceBefore = part.spaceAfter = 4
        flowables.append(part)
    if table.note:
        flowables.append(_text(table.note, 7.5, textColor=_GREY, spaceAfter=6))
    return flowables


def _verdict_box(box: doc.VerdictBox) -> Any:
    colour = doc.VERDICT_COLOURS[box.verdict]
    title = f"{doc.verdict_label(box.verdict)}: {box.title[:300]}"
    lines = [_text(title, 10.5, bold=True, textColor=colour, spaceAfter=2)]
    lines += [_text(box.summary, spaceAfter=2), *_bullets(box.reasons)]
    if box.next_steps:
        lines.append(_text("What to do next", bold=True, spaceBefore=2, spaceAfter=1))
        lines += _bullets(box.next_steps)
    style = [
        ("BACKGROUND", (0, 0), (0, 0), doc.VERDICT_TINTS[box.verdict]),
        ("LINEBEFORE", (0, 0), (0, 0), 3, colour),
    ]
    return platypus.Table([[lines]], [_WIDTH], style=style, spaceBefore=3, spaceAfter=3)


def _flowables(block: doc.Block, *, on_a_sheet: bool = False) -> list[Any]:
    match block:
        case doc.Heading():
            size = 13 if block.level == 2 else 10
            above = size / 2 if on_a_sheet else size
            heading = _text(block.text[:400], size, bold=True, spaceBefore=above, spaceAfter=4)
            room = platypus.CondPageBreak(230 if block.level == 2 else 150)
            return [heading] if on_a_sheet else [room, heading]
        case doc.Paragraph():
            return [_text(block.text, 7.5 if block.small else 9, spaceBefore=3, spaceAfter=4)]
        case doc.Bullets():
            return _bullets(block.items)
        case doc.Table():
            return _table(block)
        case doc.Picture():
            return [_image(block, _WIDTH * block.width_share)]
        case doc.Gallery():
            cells = [
                [_image(p, _WIDTH / 3 - 12), _text(p.description[:300], 7)] for p in block.pictures
            ]
            style = [("VALIGN", (0, 0), (-1, -1), "TOP")]
            return [platypus.Table([cells], [_WIDTH / 3] * len(cells), style=style, hAlign="LEFT")]
        case doc.Beside():
            return [_beside(block)]
        case doc.VerdictBox():
            return [_verdict_box(block)]
        case doc.SignOff():
            return _sign_off(block)
        case doc.EndOfSheet():
            return []


def _beside(block: doc.Beside) -> Any:
    width = _WIDTH * block.picture.width_share
    left = [
        _image(block.picture, width - 8),
        _text(block.picture.description, 7, textColor=_GREY, rightIndent=10, spaceBefore=3),
    ]
    style = [
        ("VALIGN", (0, 0), (-1, -1), "TOP"),
        *((f"{side}PADDING", (0, 0), (-1, -1), 0) for side in ("LEFT", "RIGHT")),
    ]
    cells = [left, _table(block.table, _WIDTH - width)]
    return platypus.Table([cells], [width, _WIDTH - width], style=style)


def _sign_off(block: doc.SignOff) -> list[Any]:
    rows = [["", *block.headings], *([_text(c[:120], 8) for c in row] for row in block.rows())]
    style = [
        ("FONT", (0, 0), (-1, -1), _REGULAR, 8),
        ("GRID", (0, 0), (-1, -1), 0.5, _GREY),
        ("VALIGN", (0, 0), (-1, -1), "MIDDLE"),
    ]
    widths = [share * _WIDTH for share in (0.15, 0.35, 0.33, 0.17)]
    heights = [15] + [26] * len(block.roles)
    choices = ("\u00a0" * 5).join(["Decision:", *block.boxes()])
    return [
        _text(choices, bold=True, spaceBefore=8, spaceAfter=6),
        platypus.Table(rows, widths, heights, style=style),
    ]


def render_pdf(document: doc.Document) -> bytes:
    """Render the document as an A4 PDF, with the page's number and the subtitle at each foot."""
    _register_fonts()

    def footer(canvas: Any, template: Any) -> None:
        line = _text(f"Page {template.page} · {document.subtitle[:200]}", 7, textColor=_GREY)
        line.wrapOn(canvas, _WIDTH, _MARGIN)
        line.drawOn(canvas, _MARGIN + 6, _MARGIN / 2)

    story: list[Any] = []
    sheet = [
        _text(document.title, 17, bold=True, spaceAfter=3),
        _text(document.subtitle, textColor=_GREY),
    ]
    last = max(
        (n for n, b in enumerate(document.blocks) if isinstance(b, doc.EndOfSheet)), default=-1
    )
    for number, block in enumerate(document.blocks):
        sheet += _flowables(block, on_a_sheet=number <= last)
        if isinstance(block, doc.EndOfSheet):
            story.append(platypus.KeepInFrame(0, 0, sheet, mode="shrink", hAlign="CENTER"))
            story.append(platypus.PageBreak())
            sheet = []
    story = [*story, *sheet] if sheet else story[:-1]
    buffer = BytesIO()
    margins = dict.fromkeys(("leftMargin", "rightMargin", "topMargin", "bottomMargin"), _MARGIN)
    size = (A4[0], A4[1] / 2) if document.half_page else A4
    template = platypus.SimpleDocTemplate(
        buffer, pagesize=size, title=document.title, author="ceph-accept", **margins
    )
    template.build(story, onFirstPage=footer, onLaterPages=footer)
    return buffer.getvalue()
