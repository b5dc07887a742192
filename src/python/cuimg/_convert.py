"""Batches from files to files."""

from __future__ import annotations

import copy
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

from cuimg import _core
from cuimg._arguments import Path, Steps, filter_of, paths_of, run_options
from cuimg._errors import Error, no_image_in, warn

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from cuimg._options import Converting


class Outcome(NamedTuple):
    """What became of one file: a line of the command's report."""

    input: str
    output: str
    status: Literal["ok", "failed", "skipped", "planned"]
    error: Error | None
    warnings: list[str]
    transform: tuple[tuple[float, float, float], tuple[float, float, float]] | None


@dataclass(frozen=True)
class Report:
    """The counts of a batch's files, and their outcomes in the order of the inputs' paths."""

    written: int
    failed: int
    up_to_date: int
    passed_over: int
    outcomes: list[Outcome] = field(repr=False)


def convert(
    steps: Steps, inputs: Path | Iterable[Path], output: Path, **options: Unpack[Converting]
) -> Report:
    """Runs the steps on files, directories and archives, as the command does.

    Metadata is carried over. A file that fails does not stop the others. The first failure is
    raised at the end, with the Report as its `report`, unless `on_error="skip"`.

    Keywords: on_error, and the command's options: device, threads, gpu_memory, format, quality,
    subsampling, progressive, lossless, compression, strip, no_orient, first_frame, pages, labels,
    seed, max_pixels, overwrite, resume, dry_run, shard, files_from, null, exclude, copy_others.
    """
    plain, skip = run_options(options)
    paths = paths_of(inputs)
    rows, found, others = _core.convert(filter_of(steps), paths, os.fsencode(output), plain)
    if paths and not found:
        raise no_image_in(os.fsdecode(paths[0]))
    outcomes = sorted((Outcome(*row) for row in rows), key=lambda outcome: outcome[:2])
    count = [outcome.status for outcome in outcomes].count
    report = Report(count("ok"), count("failed"), count("skipped"), others, outcomes)
    warn(message for outcome in outcomes for message in outcome.warnings)
    error = next((outcome.error for outcome in outcomes if outcome.error), None)
    if error is None or skip:
        return report
    raised = copy.copy(error)
    raised.args = (f"{error} ({report.failed} of {len(outcomes)} files failed)",)
    raised.report = report
    raise raised
