"""A document as one self-contained page."""

import base64

from jinja2 import Environment, PackageLoader, StrictUndefined

from acceptance.report.document import VERDICT_COLOURS, VERDICT_TINTS, Document, verdict_label


def render_html(document: Document) -> str:
    environment = Environment(
        loader=PackageLoader("acceptance.report", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    return environment.get_template("page.html").render(
        document=document, colours=VERDICT_COLOURS, tints=VERDICT_TINTS, verdict_label=verdict_label
    )
