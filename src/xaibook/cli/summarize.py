"""``xaibook summarize``."""

from pathlib import Path
from typing import Annotated, Any

import typer

from xaibook.cli.options import AsJson, HtmlFile
from xaibook.cli.output import print_report
from xaibook.core.errors import InputError
from xaibook.core.files import require_outputs

_COCO = "A detector's results, in place of a table"


def _file(help: str, panel: str | None = None) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(dir_okay=False, help=help, rich_help_panel=panel)
    return option


def summarize(
    table: Annotated[
        Path | None, typer.Argument(help="A table with a row for each prediction.")
    ] = None,
    score: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="How well each prediction went.")
    ] = None,
    high_is_bad: Annotated[
        bool, typer.Option("--high-is-bad", help="For an error or a loss.")
    ] = False,
    group: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Rows that share this, such as a clip, are alike."),
    ] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Leave it out. Repeatable.")
    ] = None,
    depth: Annotated[
        int | None,
        typer.Option(help="The most conditions in a statement.", show_default="3, if that fits"),
    ] = None,
    min_support: Annotated[int, typer.Option(help="The fewest rows behind a statement.")] = 20,
    level: Annotated[float, typer.Option(help="The risk of any finding by chance.")] = 0.05,
    top: Annotated[int, typer.Option(help="The most findings to give.")] = 10,
    sheet: Annotated[str | None, typer.Option(help="Which sheet of a workbook.")] = None,
    vocabulary: Annotated[Path | None, _file("Use the words in this YAML file.")] = None,
    write_vocabulary: Annotated[Path | None, _file("Write the words used, as YAML.")] = None,
    coco_truth: Annotated[Path | None, _file("COCO ground truth.", _COCO)] = None,
    coco_results: Annotated[Path | None, _file("COCO results.", _COCO)] = None,
    any_class: Annotated[
        bool,
        typer.Option(
            "--any-class", help="Match boxes whatever their class.", rich_help_panel=_COCO
        ),
    ] = False,
    llm: Annotated[
        str | None,
        typer.Option(metavar="MODEL", help="Have this Hugging Face model merge the findings."),
    ] = None,
    gexf: Annotated[Path | None, _file("Write the statement graph, for Gephi.")] = None,
    as_json: AsJson = False,
    html: HtmlFile = None,
) -> None:
    """Say in sentences where a model fails more often than chance allows."""
    from xaibook import summaries

    require_outputs([write_vocabulary, gexf, html], [table, coco_truth, coco_results, vocabulary])
    options: dict[str, Any] = {
        "vocabulary": vocabulary,
        "high_is_bad": high_is_bad,
        "group": group,
        "ignore": ignore or (),
        "depth": depth,
        "min_support": min_support,
        "level": level,
        "top": top,
    }
    if table and score and not (coco_truth or coco_results or any_class):
        summary = summaries.summarize(table, score, sheet=sheet, **options)
    elif coco_truth and coco_results and not (table or sheet):
        options |= {"score": score or "confidence", "any_class": any_class}
        summary = summaries.summarize_coco(coco_truth, coco_results, **options)
    else:
        raise InputError(
            "Give either TABLE and --score COLUMN, or --coco-truth and --coco-results."
        )
    summary = summary.with_rewrite(llm) if llm else summary
    if write_vocabulary:
        summary.vocabulary.save(write_vocabulary)
    if gexf:
        summary.save_gexf(gexf)
    print_report(summary, as_json, html)
