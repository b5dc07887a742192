"""Help, the man page and the manual agree with what the command takes."""

import re

import pytest
from conftest import ROOT


def text(cuimg, *args):
    return cuimg(*args).stdout.decode()


def section(overview, title):
    return re.search(rf"^{title}:\n(.*?)^\S", overview, re.MULTILINE | re.DOTALL).group(1)


def test_every_way_of_asking_gives_the_overview(cuimg):
    overview = text(cuimg, "help")
    assert text(cuimg, "--help") == text(cuimg, "-h") == overview
    assert max(map(len, overview.splitlines())) <= 80
    assert re.fullmatch(r"cuimg \d+\.\d+\.\d+\n", text(cuimg, "--version"))


def test_every_step_has_help_and_a_place_in_the_man_page(cuimg):
    steps = re.findall(r"^  ([a-z]+)", section(text(cuimg, "help"), "Steps").split("\n\n")[1], re.M)
    assert {"copy", "gray", "smooth", "resize"} <= set(steps)
    man_page = text(cuimg, "help", "--man").replace(r"\:", "").replace(r"\-", "-")
    for step in steps:
        usage, *_, example = text(cuimg, "help", step).splitlines()
        assert usage.startswith(step)
        assert step in example
        assert usage in man_page


def test_a_step_shows_its_choices_and_defaults(cuimg):
    smooth = text(cuimg, "help", "smooth")
    assert smooth.startswith("smooth[:border=skip|mirror|replicate]\n")
    assert "skip by default" in " ".join(smooth.split())
    assert text(cuimg, "smooth:border=x,gray", "--help") == smooth
    assert "'smooth'" in cuimg.error("help", "smoth", status=2)


@pytest.mark.parametrize("args", [("help", "compare"), ("compare", "--help")])
def test_a_command_lists_only_its_own_options(cuimg, args):
    assert "--max-diff" in text(cuimg, *args)
    assert "--resume" not in text(cuimg, *args)


def test_the_manual_has_every_option(cuimg):
    options = set(re.findall(r"^  (?:-\w, )?(--[\w-]+)", text(cuimg, "help"), re.MULTILINE))
    assert set(re.findall(r"`(--[\w-]+)", (ROOT / "docs/commands.md").read_text())) == options
