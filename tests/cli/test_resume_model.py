"""Random runs, kills, edits, moves and copies, against a model of what --resume promises.

CUIMG_TEST_SEEDS says how many stories to play.
"""

import os
import random
import shutil
import signal
from dataclasses import dataclass

import pytest
from interference import DISKS, interfering
from trees import await_tick, hash_path, rewrite_unseen, set_date, snapshot, statuses

SEEDS = range(int(os.environ.get("CUIMG_TEST_SEEDS", "6")))
EVENTS = 60
NAMES = ["a.pgm", "b c.pgm", "d%.pgm", "sub/e.pgm", "sub/f.pgm"]
HEADER = b"P5\n16 1\n255\n"
RECIPES = {
    "invert": lambda pixels: bytes(255 - value for value in pixels),
    "flip=h": lambda pixels: pixels[::-1],
}


def result_of(recipe, picture):
    return HEADER + RECIPES[recipe](picture.removeprefix(HEADER))


def pictures_in(folder):
    return {name: data for name, data in snapshot(folder).items() if ".cuimg-draft-" not in name}


class Story:
    """A project folder, and what can happen to any."""

    def __init__(self, cuimg, seed, disks):
        self.cuimg, self.random = cuimg, random.Random(seed)
        self.disk = disks[seed % len(disks)]
        self.root = cuimg.folder / "0"
        self.recipe = "invert"

    def picture(self):
        return HEADER + self.random.randbytes(16)

    def fill(self, folder):
        (self.root / folder / "sub").mkdir(parents=True)
        for name in NAMES:
            (self.root / folder / name).write_bytes(self.picture())

    def choose_shard(self, names):
        count = self.random.choice([1, 1, 2, 3])
        index = self.random.randrange(count)
        return f"{index}/{count}", [name for name in names if hash_path(name) % count == index]

    def run(self, recipe, source, target, *options, may_kill=True):
        killed = may_kill and self.random.random() < 0.5
        environment = interfering(
            at=killed and f"change:{self.random.randint(1, 24)}",
            disk=self.disk,
            later=self.random.random() < 0.7,
            host=self.random.choice(["one", "two"]),
        )
        words = [recipe, self.root / source, self.root / target, "--json", "--threads", "1"]
        await_tick(self.root)
        return self.cuimg(*words, *options, status=None, env=environment)

    def relocate(self):
        target = self.root.with_name(str(int(self.root.name) + 1))
        how = self.random.choice([shutil.copy, shutil.copy2, None])
        if how:
            shutil.copytree(self.root, target, copy_function=how)
        else:
            self.root.rename(target)
        self.root = target

    def scramble_dates(self):
        for path in sorted(self.root.rglob("*.pgm")):
            set_date(path, self.random.choice([0, 10**9, 4 * 10**9]))

    def play(self, events):
        for _ in range(EVENTS):
            self.random.choice([*events, self.relocate, self.scramble_dates])()


@dataclass
class Made:
    output: bytes
    picture: bytes
    recipe: str
    tree: str


class IntoAnotherTree(Story):
    def __init__(self, cuimg, seed):
        super().__init__(cuimg, seed, DISKS)
        self.made = {}
        self.fill("in")
        self.fill("card")

    def expectation(self, name, present, picture, tree):
        made = self.made.get(name)
        if not present:
            return "ok"
        if not made or made.output != present:
            return "foreign"
        if made.picture == picture:
            return "skipped" if made.recipe == self.recipe else "ok"
        return "ok" if made.tree == tree else "foreign"

    def resume(self, tree="in", overwrite=False, last=False):
        shard, names = ("0/1", NAMES) if last else self.choose_shard(NAMES)
        inputs, before = pictures_in(self.root / tree), pictures_in(self.root / "out")
        expected = {n: self.expectation(n, before.get(n), inputs[n], tree) for n in names}
        options = ["--resume", "--shard", shard, *["--overwrite"] * overwrite]
        # A bucket can hold a part of a file after a kill, which has a test of its own.
        result = self.run(
            self.recipe, tree, "out", *options, may_kill=not last and self.disk != "bucket"
        )
        after = pictures_in(self.root / "out")
        if "foreign" in expected.values() and not overwrite:
            assert (result.returncode, after) == (2, before), result.stderr
            return
        due = {n: result_of(self.recipe, inputs[n]) for n in names if expected[n] != "skipped"}
        done = {name: data for name, data in due.items() if after.get(name) == data}
        assert after == before | done
        for name, data in done.items():
            self.made[name] = Made(data, inputs[name], self.recipe, tree)
        if result.returncode != -signal.SIGKILL:
            assert (result.returncode, done) == (0, due), result.stderr
            assert statuses(result.stdout) == {
                str(self.root / tree / name): "ok" if name in due else "skipped" for name in names
            }

    def edit_input(self):
        rewrite_unseen(self.root / "in" / self.random.choice(NAMES), self.picture())

    def move_input_in(self):
        older = self.root / "older"
        older.write_bytes(self.picture())
        set_date(older, 0)
        older.rename(self.root / "in" / self.random.choice(NAMES))

    def renumber_inputs(self):
        a, b = (self.root / "in" / name for name in self.random.sample(NAMES, 2))
        spare = a.rename(self.root / "spare")
        b.rename(a)
        spare.rename(b)

    def meddle_with_output(self):
        path = self.root / "out" / self.random.choice(NAMES)
        if path.exists():
            contents = self.random.choice([None, b"", path.read_bytes()[:-1], self.picture()])
            if contents is None:
                path.unlink()
            else:
                rewrite_unseen(path, contents)

    def change_recipe(self):
        self.recipe = self.random.choice(list(RECIPES))


@pytest.mark.parametrize("seed", SEEDS)
def test_into_another_tree(cuimg, seed):
    story = IntoAnotherTree(cuimg, seed)
    runs = [story.resume] * 5 + [lambda: story.resume(overwrite=True)] * 2
    runs.append(lambda: story.resume("card", overwrite=story.random.random() < 0.3))
    edits = [story.edit_input, story.move_input_in, story.renumber_inputs]
    story.play([*runs, *edits, story.meddle_with_output, story.change_recipe])
    story.resume(overwrite=True, last=True)


class InPlace(Story):
    def __init__(self, cuimg, seed):
        super().__init__(cuimg, seed, ["local", "nfs"])
        self.changed_by = {}  # from a file's bytes to the recipe that gave them
        self.fill("in")

    def resume(self, recipe="invert", below="", last=False):
        folder = self.root / "in" / below
        before = pictures_in(folder)
        shard, names = ("0/1", list(before)) if last else self.choose_shard(sorted(before))
        options = ["--overwrite", "--resume", "--shard", shard]
        result = self.run(recipe, folder, folder, *options, may_kill=not last)
        after = pictures_in(folder)
        if any(self.changed_by.get(before[name], recipe) != recipe for name in names):
            assert (result.returncode, after) == (2, before), result.stderr
            return
        due = {n: result_of(recipe, before[n]) for n in names if before[n] not in self.changed_by}
        done = {name: data for name, data in due.items() if after[name] == data}
        assert after == before | done
        self.changed_by |= dict.fromkeys(done.values(), recipe)
        if result.returncode != -signal.SIGKILL:
            assert (result.returncode, done) == (0, due), result.stderr

    def resume_otherwise(self):
        """Once that would change a file of its own, no recipe could finish the tree."""
        if any(data in self.changed_by for data in pictures_in(self.root / "in").values()):
            self.resume("flip=h", last=True)

    def any_file(self):
        return self.random.choice(sorted((self.root / "in").rglob("*.pgm")))

    def new_name(self):
        return f"{self.random.getrandbits(32):x}.pgm"

    def replace_file(self):
        rewrite_unseen(self.any_file(), self.picture())

    def rename_file(self):
        path = self.any_file()
        path.rename(path.with_name(self.new_name()))

    def run_another_batch_into_it(self):
        source = self.root / self.new_name()
        source.write_bytes(self.picture())
        assert self.run("flip=h", source, "in", may_kill=False).returncode == 0


@pytest.mark.parametrize("seed", SEEDS)
def test_in_place(cuimg, seed):
    story = InPlace(cuimg, seed)
    runs = [story.resume] * 3 + [lambda: story.resume(below="sub"), story.resume_otherwise]
    edits = [story.replace_file] * 3 + [story.rename_file, story.run_another_batch_into_it]
    story.play([*runs, *edits])
    story.resume(last=True)
    assert all(data in story.changed_by for data in pictures_in(story.root / "in").values())
