import tarfile
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import cuimg


def test_a_tree_is_planned_made_and_resumed(photos):
    Path("photos/notes.txt").write_text("not an image")
    options = {"format": "png", "device": "cpu"}
    planned = cuimg.convert("flip=h", "photos", "out/", dry_run=True, **options)
    assert [(o.input, o.status) for o in planned.outcomes] == [(p, "planned") for p in photos]
    assert not Path("out").exists()

    report = cuimg.convert("flip=h", Path("photos"), Path("out"), **options)
    assert (report.written, report.failed, report.up_to_date, report.passed_over) == (11, 0, 0, 1)
    for outcome in report.outcomes:
        assert_array_equal(Image.open(outcome.output), np.fliplr(Image.open(outcome.input)))
    assert report.outcomes[0].transform == ((-1, 0, 70), (0, 1, 0))

    with pytest.raises(FileExistsError, match="resume=True"):
        cuimg.convert("flip=h", "photos", "out", **options)
    Path("out/04.png").unlink()
    report = cuimg.convert("flip=h", "photos", "out", resume=True, **options)
    assert (report.written, report.up_to_date) == (1, 10)


def test_a_bad_file_is_raised_after_the_others_are_made(photos):
    Path(photos[2]).write_bytes(b"\xff\xd8\xff")
    with pytest.raises(cuimg.CorruptError, match=r"photos/02\.jpg.*1 of 11") as caught:
        cuimg.convert("gray", "photos", "out")
    assert caught.value.report.written == len(list(Path("out").glob("[0-9]*"))) == 10
    report = cuimg.convert("gray", photos, "again/", on_error="skip")
    assert [o.input for o in report.outcomes if o.error] == [photos[2]]


def test_shards_of_a_list_cover_it_once(photos):
    Path("list").write_text("\0".join(photos))
    reports = [
        cuimg.convert("gray", [], "out/", files_from=Path("list"), null=True, shard=(i, 2))
        for i in range(2)
    ]
    assert sorted(o.input for report in reports for o in report.outcomes) == photos


def test_metadata_is_carried_unless_stripped(picture):
    exif = Image.Exif()
    exif[0x13B] = "someone"
    Image.fromarray(picture()).save("a.jpg", exif=exif, quality=61)
    cuimg.convert("invert", "a.jpg", "kept.jpg", quality="keep", gpu_memory="1.5G")
    cuimg.convert("invert", "a.jpg", "bare.jpg", strip=True)
    assert Image.open("kept.jpg").getexif()[0x13B] == "someone"
    assert Image.open("kept.jpg").quantization == Image.open("a.jpg").quantization
    assert not Image.open("bare.jpg").getexif()


def test_files_are_left_out_copied_and_archived(photos):
    Path("photos/notes.txt").write_text("kept")
    cuimg.convert("gray", "photos", "out", exclude=["*.jpg", "03*"], copy_others=True)
    assert sorted(path.name for path in Path("out").glob("[!.]*")) == ["07.png", "notes.txt"]
    cuimg.convert("copy", "photos", "a.tar", exclude="*.jpg", format="webp", lossless=True)
    with tarfile.open("a.tar") as archive:
        assert archive.getnames() == ["03.webp", "07.webp", "notes.txt"]
        assert_array_equal(Image.open(archive.extractfile("03.webp")), Image.open(photos[3]))


def test_each_page_has_an_outcome_in_a_plan_and_in_a_run():
    Path("a.pgm").write_bytes(b"P5 1 1 255 xP5 1 1 255 y")
    Path("b.pgm").write_bytes(b"P5 no")
    for dry_run, status in (True, "planned"), (False, "ok"):
        report = cuimg.convert(
            "copy", ["a.pgm", "b.pgm"], "out/", pages=True, dry_run=dry_run, on_error="skip"
        )
        made = [(Path(outcome.output).name, outcome.status) for outcome in report.outcomes]
        assert made == [("a_p0001.pgm", status), ("a_p0002.pgm", status), ("b.pgm", "failed")]
    assert cuimg.load("out/a_p0002.pgm").tobytes() == b"y"


def test_no_image_is_an_error():
    Path("empty").mkdir()
    with pytest.raises(cuimg.FileError, match="no image"):
        cuimg.convert("gray", "empty", "out")
    assert not Path("out").exists()
