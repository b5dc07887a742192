#!/usr/bin/env python3
"""Time cuimg from file to file beside OpenCV, libvips and Pillow, and check what each writes.

    files.py --photos ~/Pictures --screens ~/Screenshots
    files.py photos thumbs --devices cpu cuda auto --peers libvips opencv --json results.json
    files.py photos --files 1 10 100 1000 10000 --devices cpu cuda auto --peers

cuimg is timed as a whole process, and the peers without their start-up. Speeds in brackets are
against the fastest peer, and sizes against Pillow's default. Needs numpy, Pillow, opencv-python
and, for libvips, pyvips.
"""

import argparse
import json
import os
import shutil
import statistics
import tempfile
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from file_bench.checks import SAMPLED_FILES, Expected, check_outputs, expect
from file_bench.command import fingerprint, time_cuimg
from file_bench.peers import HALVE, PEERS, inside, time_peer
from file_bench.results import Result
from file_bench.workloads import WORKLOADS, lay_out, take_files

# From a case's name to its workload and steps.
CASES = {
    "photos": ("photos", "gray,smooth"),
    "photos-rgb": ("photos", "smooth"),
    "thumbs": ("thumbs", "gray,smooth"),
    "screens": ("screens", "gray,smooth"),
    "large": ("large", "gray,smooth"),
    "single": ("single", "gray,smooth"),
    "screens-rgb": ("screens", "smooth"),
    "photos-half": ("photos", f"gray,smooth,{HALVE}"),
    "opencv": ("opencv", "gray,smooth"),
    "tiny": ("tiny", "gray,smooth"),
    "mixed": ("mixed", "gray,smooth"),
    "many": ("many", "gray,smooth"),
    "jpegs": ("jpegs", "smooth"),
    "dataset": ("dataset", inside(256)),
    "camera": ("camera", inside(1024)),
    "progressive": ("progressive", "smooth"),
    "tiffs": ("tiffs", "smooth"),
}
USUAL_CASES = ["photos", "thumbs", "screens", "large", "single", "jpegs", "dataset", "camera"]
# With fewer, the last files' idle workers would count against a peer.
LEAST_PEER_FILES_PER_THREAD = 4
ALL_CPUS = sorted(os.sched_getaffinity(0))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("cases", nargs="*", metavar="CASE", help=f"{', '.join(CASES)}; by default the usual ones")
    add("--photos", nargs="+", type=Path, default=[], help="folders to cut photographs from")
    add("--screens", nargs="+", type=Path, default=[], help="folders to cut screenshots from")
    add("--work", type=Path, default=Path("/dev/shm/cuimg-bench"), help="keeps the workloads")
    add("--cuimg", default=str(Path(__file__).resolve().parents[2] / "build" / "cuimg"))
    add("--devices", nargs="*", default=["cpu", "auto"])
    add("--peers", nargs="*", default=list(PEERS), choices=list(PEERS))
    add(
        "--threads",
        nargs="+",
        type=int,
        default=[len(ALL_CPUS)],
        help="each confined to as many CPUs",
    )
    add("--files", nargs="+", type=int, help="numbers of files, in place of the workload's own")
    add("--scale", type=float, default=1, help="multiplies the workload's number of files")
    add("--peer-share", type=float, default=0.1, help="of the files, to time the peers on")
    add("--repeats", type=int, default=3, help="runs of cuimg, of which the median counts")
    add("--peer-repeats", type=int, default=1)
    add("--gpu-memory", help="passed to cuimg")
    add("--json", type=Path, help="gets the results")
    arguments = parser.parse_args()
    for case in set(arguments.cases) - set(CASES):
        parser.error(f"no case is called {case}")
    if not arguments.cases:
        has_screens = arguments.screens or (arguments.work / "screens").exists()
        arguments.cases = [case for case in USUAL_CASES if has_screens or case != "screens"]
    return arguments


class Trial:
    """One case, at one number of files."""

    def __init__(self, args: argparse.Namespace, case: str, inputs: list[Path], out: Path) -> None:
        self.args, self.case, self.inputs, self.out = args, case, inputs, out
        self.steps = CASES[case][1]
        self.expected: list[Expected] = expect(inputs, self.steps.split(","))
        self.checksums: list[int] = []

    def result(self, tool: str, threads: int, files: int, run: tuple[list[float], int]) -> Result:
        seconds, peak = run
        size = check_outputs(self.out, self.expected, exact=tool not in PEERS)
        shutil.rmtree(self.out)
        rate = files / statistics.median(seconds)
        where = (self.case, self.steps, len(self.inputs), threads)
        return Result(*where, tool, rate, seconds, files, peak, size, None)

    def run_peer(self, peer: str, threads: int) -> Result:
        share = round(self.args.peer_share * len(self.inputs))
        inputs = self.inputs[: max(share, LEAST_PEER_FILES_PER_THREAD * threads, SAMPLED_FILES)]
        steps = self.steps.split(",")
        run = time_peer(peer, steps, inputs, self.out, threads, self.args.peer_repeats)
        return self.result(peer, threads, len(inputs), run)

    def run_cuimg(self, device: str, threads: int) -> Result:
        command = [self.args.cuimg, self.steps, f"--device={device}", f"--threads={threads}"]
        command += [f"--gpu-memory={self.args.gpu_memory}"] if self.args.gpu_memory else []
        run = time_cuimg(command, self.inputs, self.out, self.args.repeats)
        checksums = fingerprint(self.inputs, self.out)
        if self.checksums and checksums != self.checksums:
            raise SystemExit(f"{' '.join(command)} wrote other bytes than the run before it")
        self.checksums = checksums
        return self.result(f"cuimg {device}", threads, len(self.inputs), run)

    def run_all(self, threads: int) -> list[Result]:
        os.sched_setaffinity(0, ALL_CPUS[:threads])
        peers = [self.run_peer(peer, threads) for peer in self.args.peers]
        ours = [self.run_cuimg(device, threads) for device in self.args.devices]
        os.sched_setaffinity(0, ALL_CPUS)
        for result in ours if peers else []:
            best = max(peer.files_per_second for peer in peers)
            result.against_best_peer = result.files_per_second / best
        return peers + ours


def run_case(args: argparse.Namespace, case: str) -> Iterator[list[Result]]:
    name = CASES[case][0]
    counts = args.files or [max(1, round(args.scale * WORKLOADS[name].files))]
    folder = lay_out(name, args.work, max(counts), args.photos, args.screens)
    if (present := len(os.listdir(folder))) < max(counts):
        print(f"{folder} has only {present} files, so links to them make up the number")
    for count in counts:
        with tempfile.TemporaryDirectory(dir=args.work, prefix=".run-") as scratch:
            inputs = take_files(folder, count, Path(scratch, "in"))
            trial = Trial(args, case, inputs, Path(scratch, "out"))
            yield from map(trial.run_all, args.threads)


def main() -> None:
    args = parse_arguments()
    results: list[Result] = []
    for case in args.cases:
        for group in filter(None, run_case(args, case)):
            print(group[0].heading(), *(result.line() for result in group), sep="\n", flush=True)
            # Saved as they come, so that a run that is cut short keeps what it has.
            results += group
            if args.json:
                args.json.write_text(json.dumps([asdict(r) for r in results], indent=1) + "\n")


if __name__ == "__main__":
    main()
