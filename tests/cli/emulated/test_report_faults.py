"""Each allocation fails in turn while the pages of a stack are reported on."""

from emulation import needs_emulator
from test_faults import assert_explained, runs_with_each_fault

pytestmark = needs_emulator


def test_a_report_on_pages_is_right_or_says_why_not(cuimg):
    (cuimg.folder / "a.pgm").write_bytes(b"P5 1 1 255 xP5 1 1 255 y")
    args = ("stats", "a.pgm", "--rows", "--pages", "--json", "--threads", "1")
    expected = cuimg(*args, text=True).stdout
    for result in runs_with_each_fault(cuimg, "memory", args, lambda: None):
        if result.returncode == 0:
            assert result.stdout == expected, result.story
        else:
            assert_explained(result, "memory")
