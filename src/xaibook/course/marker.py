"""The program that marks one answer, in a process of its own: ``marker ANSWER.json MARK.json``."""

import json
import sys
from dataclasses import asdict
from pathlib import Path

from xaibook.course.catalogue import find_exercise
from xaibook.course.exercise import mark_code


def main(answer_file: str, mark_file: str) -> None:
    answer = json.loads(Path(answer_file).read_bytes())
    *others, attempt = answer["statements"]
    mark = mark_code(find_exercise(answer["name"]), attempt, others)
    Path(mark_file).write_text(json.dumps(asdict(mark)), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
