"""``xaibook summarize``."""

from pathlib import Path
from typing import Annotated, Any

import typer

from xaibook.cli.options import AsJson, HtmlFile
from xaibook.cli.output import print_report
from xaibook.core.errors import InputError
from xaibook.core.outputs import require_outputs

_COCO = "A detector's results, in place of a table"


def _file(help: str, panel: str | None = None) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(dir_okay=False, help=help, rich_help_panel=panel)
    return option


def _column(help: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(metavar="COLUMN", help=help)
    return option


def summarize(
    table: Annotated[
        Path | None, typer.Argument(help="A table with a row for each prediction.")
    ] = None,
    score: Annotated[str | None, _column("How well each prediction went.")] = None,
    truth: Annotated[str | None, _column("The true class or number, in place of a score.")] = None,
    prediction: Annotated[
        str | None, _column("With --truth: the predicted class, probability or number.")
    ] = None,
    compare: Annotated[
        str | None, _column("The old model's score or prediction. Finds what got worse.")
    ] = None,
    threshold: Annotated[
        float | None,
        typer.Option(help="A score or an error beyond it fails. A prediction over it is positive."),
    ] = None,
    positive: Annotated[
        str | None, typer.Option(metavar="CLASS", help="Of two classes, the one to be detected.")
    ] = None,
    task: Annotated[str, typer.Option(help="Read the truth as classes, amounts or sets.")] = "auto",
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Give each of its groups' error rates. Repeatable."),
    ] = None,
    images: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Measure the pictures that a column names."),
    ] = None,
    high_is_bad: Annotated[
        bool | None,
        typer.Option(
            "--high-is-bad/--low-is-bad", help="By default its name says, or you are asked."
        ),
    ] = None,
    by_size: Annotated[
        bool, typer.Option("--by-size", help="For a signed score, of which 0 is best.")
    ] = False,
    group: Annotated[
        str | None, _column("Rows that share this are alike. By default, the data show it.")
    ] = None,
    no_group: Annotated[
        bool, typer.Option("--no-group", help="Take every row as independent.")
    ] = False,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Leave it out. Repeatable.")
    ] = None,
    depth: Annotated[int, typer.Option(help="The most conditions in a statement.")] = 3,
    min_support: Annotated[
        int | None,
        typer.Option(help="The fewest rows behind a statement.", show_default="20, if that fits"),
    ] = None,
    level: Annotated[float, typer.Option(help="The risk of any finding by chance.")] = 0.05,
    top: Annotated[int, typer.Option(help="The most findings to give.")] = 10,
    sheet: Annotated[str | None, typer.Option(help="Which sheet of a workbook.")] = None,
    vocabulary: Annotated[Path | None, _file("Use the words in this YAML file.")] = None,
    write_vocabulary: Annotated[Path | None, _file("Write words to edit, as YAML.")] = None,
    write_rows: Annotated[Path | None, _file("Write the rows of each finding, as CSV.")] = None,
    fail_on_finding: Annotated[
        bool, typer.Option("--fail-on-finding", help="Exit with 1 if there is a finding.")
    ] = False,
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

    inputs = [table, coco_truth, coco_results, vocabulary]
    require_outputs([write_vocabulary, write_rows, gexf, html], inputs)
    if write_rows and write_rows.suffix.lower() not in (".csv", ".txt", ""):
        raise InputError(f"The rows are written as CSV. Give {write_rows} the ending .csv.")
    if group and no_group:
        raise InputError("Give either --group or --no-group.")
    options: dict[str, Any] = {
        "score": score,
        "vocabulary": vocabulary,
        "high_is_bad": high_is_bad,
        "group": False if no_group else group,
        "ignore": ignore or (),
        "depth": depth,
        "min_support": "auto" if min_support is None else min_support,
        "threshold": threshold,
        "by": by or (),
        "images": images,
        "task": task,
        "level": level,
        "top": top,
    }
    of_a_table: dict[str, Any] = {
        "truth": truth,
        "prediction": prediction,
        "compare": compare,
        "by_size": by_size,
        "sheet": sheet,
        "positive": positive,
    }
    is_of_coco = coco_truth or coco_results or any_class
    if table and (score or (truth and prediction)) and not is_of_coco:
        summary = summaries.summarize(table, **options, **of_a_table)
    elif coco_truth and coco_results and not (table or any(of_a_table.values())):
        summary = summaries.summarize_coco(coco_truth, coco_results, any_class=any_class, **options)
    else:
        raise InputError(
            "Give either TABLE and --score COLUMN, or TABLE, --truth COLUMN and --prediction "
            "COLUMN, or --coco-truth and --coco-results."
        )
    summary = summary.with_rewrite(llm) if llm else summary
    if write_vocabulary:
        summary.vocabulary.save(write_vocabulary)
    if write_rows:
        summary.save_rows(write_rows)
    if gexf:
        summary.save_gexf(gexf)
    print_report(summary, as_json, html)
    has_false_alarms = summary.false_alarms and summary.false_alarms.statements
    if fail_on_finding and (summary.statements or has_false_alarms):
        raise typer.Exit(1)
