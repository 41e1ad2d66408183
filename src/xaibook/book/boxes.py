"""A Sphinx extension that makes boxes of quotations, which JupyterLab shows as they are."""

from typing import Any

_KINDS = ("Aim", "Worked example", "Algorithm", "Try it")


def _mark(app: Any, page: Any) -> None:
    for quotation in page.findall(lambda node: node.tagname == "block_quote"):
        for kind in _KINDS:
            if quotation.astext().startswith(kind):
                quotation["classes"] += ["box", kind.lower().replace(" ", "-")]


def setup(app: Any) -> dict[str, bool]:
    """Called by Sphinx."""
    app.connect("doctree-read", _mark)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
