"""Archives as inputs and outputs, judged by Python's tarfile and zipfile."""

import gzip
import io
import itertools
import json
import os
import resource
import shutil
import signal
import tarfile
import zipfile
import zlib

import numpy as np
import pytest
from interference import interfering
from PIL import Image
from trees import make_tree, names_in, refused, snapshot, statuses


def encoded(seed, kind="PNG", size=(9, 7)):
    pixels = np.random.default_rng(seed).integers(0, 256, (size[1], size[0], 3), np.uint8)
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind)
    return file.getvalue()


def pixels_of(data):
    return np.array(Image.open(io.BytesIO(data)))


LONG = "deep/" * 30 + "größe 日本.png"
SHARD = {
    "9.png": encoded(1),
    "9.json": b'{"label": 3}',
    "2.cls": b"",
    "2.tif": encoded(2, "TIFF"),
    "sub/unnamed": encoded(3),
    "sub/t.tga": encoded(5, "TGA"),
    LONG: encoded(4, size=(200, 150)),
    "1.txt": b"last",
}
OTHERS = {"9.json", "2.cls", "1.txt"}


class Unseekable(io.BytesIO):
    """Makes zipfile put the sizes after each member."""

    def seek(self, *_):
        raise OSError


def pack(path, members):
    path.parent.mkdir(exist_ok=True)
    if path.suffix == ".zip":
        stream = Unseekable() if "streamed" in path.name else io.BytesIO()
        with zipfile.ZipFile(stream, "w") as archive:
            archive.writestr("folder/", b"")
            for i, (name, data) in enumerate(members.items()):
                archive.writestr(name, data, (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)[i % 2])
        path.write_bytes(stream.getvalue())
        return
    with tarfile.open(path, "w" if path.suffix == ".tar" else f"w:{path.suffix[1:]}") as archive:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))


def unpack(path):
    with tarfile.open(path, "r:") as archive:
        return {member.name: archive.extractfile(member).read() for member in archive}


def assert_inverted(made, members=SHARD):
    for name, data in made.items():
        if name in OTHERS:
            assert data == members[name]
        else:
            assert np.array_equal(pixels_of(data), 255 - pixels_of(members[name])), name


@pytest.mark.parametrize(
    "name", ["a.tar", "a.tar.gz", "a.tar.bz2", "a.tar.xz", "a.zip", "streamed.zip"]
)
def test_an_archive_becomes_a_tar_or_a_tree(cuimg, tmp_path, name):
    pack(tmp_path / name, SHARD)
    cuimg("invert", name, "out.tar", "--threads", "4", env={**os.environ, "LC_ALL": "C"})
    made = unpack(tmp_path / "out.tar")
    assert list(made) == list(SHARD)
    assert_inverted(made)
    cuimg("invert", name, "images")
    assert snapshot(tmp_path / "images") == {k: v for k, v in made.items() if k not in OTHERS}
    cuimg("invert", name, "all", "--copy-others")
    assert snapshot(tmp_path / "all") == made
    os.utime(tmp_path / name, (1, 1))
    for target in (["all", "--copy-others"], ["again.tar"]):
        cuimg("invert", name, *target, "--resume")
        os.utime(tmp_path / name)
        report = cuimg("invert", name, *target, "--resume", "--json").stdout
        redone = [path for path, status in statuses(report).items() if status != "skipped"]
        assert redone == ([f"{name}/2.cls"] if "all" in target else []), "only what is empty"
    assert (tmp_path / "again.tar").read_bytes() == (tmp_path / "out.tar").read_bytes()


@pytest.mark.usefixtures("needs_gpu")
def test_the_gpu_gives_the_same_archive(cuimg, tmp_path):
    members = {f"{i}.jpg": encoded(i, "JPEG") for i in range(12)} | {"x.cls": b"1"}
    pack(tmp_path / "a.tar.gz", members)
    for steps, device in itertools.product(("gray", "tile=5x5"), ("cpu", "cuda")):
        cuimg(steps, "a.tar.gz", f"{device}.tar", "--device", device, "--overwrite")
        if device == "cuda":
            assert (tmp_path / "cuda.tar").read_bytes() == (tmp_path / "cpu.tar").read_bytes()


def test_a_directory_becomes_a_tar_that_is_no_part_of_it(cuimg, tmp_path):
    make_tree(tmp_path / "in", ["b.ppm", "a.png", "sub/c.png"])
    (tmp_path / "in" / "a.txt").write_text("label")
    words = ("tile=5x7", "in", "in/all.tar", "--format", "png", "--resume", "--json")
    lines = [json.loads(line) for line in cuimg(*words).stdout.splitlines()]
    tiles = [f"{stem}_y0_x{x}.png" for stem in ("a", "b", "sub/c") for x in (0, 4)]
    names = [*tiles[:2], "a.txt", *tiles[2:]]
    assert list(unpack(tmp_path / "in" / "all.tar")) == names
    assert {line["output"] for line in lines} == {f"in/all.tar/{name}" for name in names}
    assert b'"ok"' not in cuimg(*words).stdout
    (tmp_path / "in" / "a.png").unlink()
    cuimg(words[0], "in/", *words[2:])
    assert list(unpack(tmp_path / "in" / "all.tar")) == names[2:]


def test_several_archives_give_one_each_and_resume_one_by_one(cuimg, tmp_path):
    names = ["a.tar", "b.tar.gz", "c.zip"]
    for name in names:
        pack(tmp_path / name, SHARD)
    for shard in "01":
        cuimg("invert", *names, "out", "--shard", f"{shard}/2")
    assert names_in(tmp_path / "out") == ["a.tar", "b.tar", "c.tar"]
    assert len(set(snapshot(tmp_path / "out").values())) == 1
    pack(tmp_path / "b.tar.gz", {"new.png": encoded(7)})
    report = statuses(cuimg("invert", *names, "out", "--resume", "--json").stdout)
    assert [name for name, status in report.items() if status != "skipped"] == ["b.tar.gz/new.png"]
    cuimg("invert", "--files-from", "-", "listed", input=b"c.zip\n")
    assert names_in(tmp_path / "listed") == ["c.tar"]
    pack(tmp_path / "b.tar.gz", {})
    assert "b.tar.gz: the archive holds no" in cuimg.error("copy", *names, "new", status=3)
    assert names_in(tmp_path / "new") == ["a.tar", "c.tar"]
    cuimg("copy", "a.tar", "b.tar.gz", "one.tar")


def test_a_member_is_not_taken_for_one_that_was_left_out(cuimg, tmp_path):
    members = {"a.png": encoded(1), "a.tif": encoded(2, "TIFF")}
    pack(tmp_path / "a.tar", members)
    later = interfering(later=True)
    for taken, left in itertools.permutations(members):
        cuimg("copy", "a.tar", "out", "--format=png", "--resume", "--exclude", left, env=later)
        made = (tmp_path / "out/a.png").read_bytes()
        assert np.array_equal(pixels_of(made), pixels_of(members[taken]))


def test_plans_that_would_lose_something_are_refused(cuimg, tmp_path):
    pack(tmp_path / "a.tar", {"1.png": encoded(1), "1.jpg": encoded(2, "JPEG")})
    pack(tmp_path / "a.zip", {"2.png": encoded(1)})
    pack(tmp_path / "b.tar", {"3.png": encoded(1)})
    for words, cause in {
        "a.tar out.tar --format png": "both be written to out.tar/1.png",
        "a.tar out --format png": "a.tar/1.png and a.tar/1.jpg would both",
        "a.tar a.zip out": "both be written to out/a.tar",
        "a.tar b.tar": "b.tar already exists",
        "a.tar a.tar --overwrite": "is also the input",
        "a.tar b.tar b.tar --overwrite": "is also the input",
        "a.tar b.tar . --overwrite": "is also the input",
        "a.tar out.zip": "plain .tar",
        "a.tar out.png": "need a directory",
        "a.tar out.tar --shard 0/2": "shards",
    }.items():
        assert cause in refused(cuimg, f"invert {words}"), words


def test_names_stay_inside_the_output_and_no_link_leads_out(cuimg, tmp_path):
    image = encoded(1)
    names = ["../up.png", f"{tmp_path}/whole.png", "a/../../b.png", "./c.png", ".cuimg", "d/.."]
    pack(tmp_path / "a.tar", dict.fromkeys([*names, "//e//f.png"], image))
    (tmp_path / "outside.png").write_bytes(image)
    with tarfile.open(tmp_path / "a.tar", "a") as archive:
        for kind in (tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.FIFOTYPE):
            member = tarfile.TarInfo(f"special{kind.decode()}.png")
            member.type, member.linkname = kind, "outside.png"
            archive.addfile(member)
    cuimg("copy", "a.tar", "deep/out", "--copy-others")
    kept = ["up.png", f"{str(tmp_path)[1:]}/whole.png", "b.png", "c.png", "e/f.png"]
    assert names_in(tmp_path) == sorted(
        ["a.tar", "outside.png", *(f"deep/out/{name}" for name in kept)]
    )
    cuimg("copy", "a.tar", "out.tar")
    assert list(unpack(tmp_path / "out.tar")) == kept


@pytest.mark.parametrize("name", ["a.tar", "a.tar.gz", "a.tar.xz", "a.zip"])
def test_a_cut_archive_leaves_nothing(cuimg, tmp_path, name):
    pack(tmp_path / name, {"1.png": encoded(1), "ü" * 60 + ".png": encoded(2), "3.txt": bytes(600)})
    whole = (tmp_path / name).read_bytes()
    cuts = range(0, 4609, 256) if name == "a.tar" else (1, len(whole) // 2, len(whole) - 3)
    for size, target in zip(cuts, itertools.cycle(["out.tar", "out"])):
        (tmp_path / name).write_bytes(whole[:size])
        assert f"{name}: the " in cuimg.error("copy", name, target, status=3), size
        assert names_in(tmp_path) == [name]
    pack(tmp_path / "good.tar", SHARD)
    cuimg("copy", "good.tar", name, "out.tar", status=3)
    cuimg("copy", "good.tar", name, "out", status=3)
    assert names_in(tmp_path) == [name, "good.tar", "out/good.tar"]


def test_checksums_are_checked(cuimg, tmp_path):
    members = {"1.txt": b"x" * 100 + b"precious", "2.png": encoded(1)}
    pack(tmp_path / "a.zip", members)
    pack(tmp_path / "a.tar", members)
    stored = gzip.compress((tmp_path / "a.tar").read_bytes(), 0)
    for name, data in {"a.zip": (tmp_path / "a.zip").read_bytes(), "a.tgz": stored}.items():
        (tmp_path / name).write_bytes(data.replace(b"precious", b"precioud"))
        assert b"damaged" in cuimg("copy", name, "out.tar", status=3).stderr
        assert not (tmp_path / "out.tar").exists()


def test_archives_that_were_joined_are_read_to_the_end(cuimg, tmp_path):
    for suffix in (".tar", ".tar.gz"):
        for stem in "ab":
            pack(tmp_path / f"{stem}{suffix}", {f"{stem}.png": encoded(1)})
        joined = b"".join((tmp_path / f"{stem}{suffix}").read_bytes() for stem in "ab")
        (tmp_path / f"c{suffix}").write_bytes(joined + bytes(1024))
        cuimg("copy", f"c{suffix}", "out.tar", "--overwrite")
        assert list(unpack(tmp_path / "out.tar")) == ["a.png", "b.png"]


def gzip_member(data, extra, checked):
    """With every optional field of RFC 1952, as bgzip and dictzip write some of them."""
    header = b"\x1f\x8b\x08" + bytes([0x1E if checked else 0x1C]) + bytes(6)
    header += len(extra).to_bytes(2, "little") + extra + b"name\0comment\0"
    check = zlib.crc32(header).to_bytes(4, "little")[:2] if checked else b""
    return header + check + gzip.compress(data)[10:]


@pytest.mark.parametrize("checked", [False, True])
def test_a_gzip_header_may_lie_across_reads(cuimg, tmp_path, checked):
    pack(tmp_path / "a.tar", {"1.png": encoded(1)})
    tar = (tmp_path / "a.tar").read_bytes()
    first, second = gzip.compress(tar[:512]), gzip_member(tar[512:], b"xy\0\0", checked)
    files = [first.ljust(4096 - inside, b"\0") + second for inside in range(36)]
    files.append(gzip_member(tar, b"xy\x28\x23" + bytes(9000), checked))
    (tmp_path / "in").mkdir()
    for i, data in enumerate(files):
        assert gzip.decompress(data) == tar
        (tmp_path / f"in/{i}.tgz").write_bytes(data)
    names = [f"in/{i}.tgz" for i in range(len(files))]
    assert cuimg("info", "--check", *names).stdout.count(b".tgz/1.png") == len(files)
    if checked:
        (tmp_path / "bad.tgz").write_bytes(files[20].replace(b"comment", b"commend"))
        assert "damaged" in cuimg.error("info", "--check", "bad.tgz", status=3)


def test_a_bad_image_fails_alone_and_again_on_resuming(cuimg, tmp_path):
    pack(tmp_path / "a.tar", {"1.png": encoded(1), "2.png": b"", "3.png": encoded(3)})
    for _ in range(2):
        assert "a.tar/2.png" in cuimg.error("copy", "a.tar", "out.tar", "--resume", status=3)
        assert list(unpack(tmp_path / "out.tar")) == ["1.png", "3.png"]


def test_a_bomb_is_refused_by_its_header(cuimg, tmp_path):
    member = tarfile.TarInfo("a.png")
    member.size = 3 << 30
    zeros = gzip.compress(bytes(4 << 20))
    (tmp_path / "a.tgz").write_bytes(gzip.compress(member.tobuf()) + zeros * 769)
    assert "200 times its size" in cuimg.error("copy", "a.tgz", "out.tar", status=3)


@pytest.mark.parametrize("name", ["a.tar", "a.zip"])
def test_members_too_large_for_memory_pass_through_files(cuimg, tmp_path, rng, name):
    pixels = rng.integers(0, 256, (4200, 4100), np.uint8)
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "TIFF")
    pack(tmp_path / name, {"a.tif": file.getvalue(), "a.txt": b"", "a.bin": pixels.tobytes()})
    cuimg("copy", name, "out.tar")
    made = unpack(tmp_path / "out.tar")
    assert np.array_equal(pixels_of(made["a.tif"]), pixels) and made["a.bin"] == pixels.tobytes()


def test_many_archives_need_few_descriptors(cuimg, tmp_path):
    names = [f"{i}.tar" + ".gz" * (i % 2) for i in range(60)]
    for name in names:
        pack(tmp_path / name, {"a.png": encoded(1)})

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (24, 24))

    cuimg("copy", *names, "out", "--threads", "2", "--device", "cpu", preexec_fn=limit)
    assert len(names_in(tmp_path / "out")) == len(names)


def test_the_same_command_finishes_after_a_kill_at_any_call(cuimg, tmp_path):
    for name in ("a.tar", "b.tar"):
        pack(tmp_path / name, {"a.png": encoded(1), "a.txt": b"label"})
    words = ["invert", "a.tar", "b.tar", "--resume", "--threads", "1"]
    cuimg(*words, "unbroken")
    for turn in itertools.count(1):
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        first = cuimg(*words, "out", status=None, env=interfering(f"change:{turn}", disk="nfs"))
        cuimg(*words, "out", env=interfering(disk="nfs"))
        assert snapshot(tmp_path / "out") == snapshot(tmp_path / "unbroken"), turn
        if first.returncode != -signal.SIGKILL:
            break
    assert first.returncode == 0 and turn > 6


@pytest.mark.parametrize("source", ["raw", "raw.tar"])
def test_excluded_files_are_left_out(cuimg, tmp_path, source):
    names = ["a.png", "a_mask.png", "b/thumbs/c.png", "b/d.png", "b/e.png", "thumbs.png"]
    make_tree(tmp_path / "raw", names)
    pack(tmp_path / "raw.tar", snapshot(tmp_path / "raw"))
    patterns = ["*_mask.*", "thumbs/", f"{source}/b/d.png", "*raw*png"]
    cuimg("copy", source + "/" * (source == "raw"), "out", *(f"--exclude={p}" for p in patterns))
    assert names_in(tmp_path / "out") == ["a.png", "b/e.png", "thumbs.png"]


def test_others_are_copied_like_outputs(cuimg, tmp_path):
    make_tree(tmp_path / "in", ["a.ppm"])
    (tmp_path / "in" / "a.txt").write_text("one")
    words = ("invert", "in", "out", "--copy-others", "--format", "png", "--resume", "--json")
    cuimg(*words)
    (tmp_path / "in" / "a.txt").write_text("other")
    assert statuses(cuimg(*words).stdout) == {"in/a.ppm": "skipped", "in/a.txt": "ok"}
    assert (tmp_path / "out" / "a.txt").read_text() == "other"
    (tmp_path / "out" / "a.txt").write_text("mine")
    assert "a.txt already exists" in refused(cuimg, " ".join(words))
    in_place = cuimg("invert", "in", "in", "--copy-others", "--overwrite", "--json").stdout
    assert statuses(in_place) == {"in/a.ppm": "ok", "in/a.txt": "skipped"}
