"""A notebook's named results, in the format of nteract's scrapbook, which reads them too."""

from collections.abc import Mapping
from typing import Any

_TYPE = "application/scrapbook.scrap.json+json"


def scrap(name: str, value: Any) -> dict[str, Any]:
    """The output that holds one result."""
    return {_TYPE: {"name": name, "data": value, "encoder": "json", "version": 1}}


def results_of(notebook: Mapping[str, Any]) -> dict[str, Any]:
    """All that an executed notebook has recorded, by name."""
    outputs = (output for cell in notebook["cells"] for output in cell.get("outputs", ()))
    scraps = (output["data"][_TYPE] for output in outputs if _TYPE in output.get("data", {}))
    return {found["name"]: found["data"] for found in scraps}
