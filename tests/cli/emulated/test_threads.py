"""Many threads write what one does. Under ThreadSanitizer, a race fails the command."""

import pytest
from emulation import environment, needs_emulator
from test_tiff_pages import stack_of
from tiffs import assemble
from trees import make_tree, snapshot

pytestmark = needs_emulator

STEPS = "gray,smooth,resize=50%,normalize"


def assert_same_as_one_thread(cuimg, *options, status=0, **settings):
    cuimg(STEPS, "in", "one", "--device", "cpu", "--threads", "1", status=status)
    args = (STEPS, "in", "many", "--threads", "6", "--report", "report", "--timing", *options)
    result = cuimg(*args, status=status, env=environment(**settings), timeout=300, text=True)
    assert snapshot(cuimg.folder / "many") == snapshot(cuimg.folder / "one")
    return result


@pytest.fixture
def mixed_tree(cuimg):
    """It holds one damaged file."""
    extensions = ["png", "png", "png", "ppm", "jpg"]
    names = [f"{i % 3}/{i}.{extensions[i % 5]}" for i in range(30)]
    make_tree(cuimg.folder / "in", names, size=(160, 120))
    whole = (cuimg.folder / "in" / names[0]).read_bytes()
    (cuimg.folder / "in" / "cut.png").write_bytes(whole[: len(whole) // 2])


@pytest.mark.parametrize("options", ["cpu", "cuda", "cuda --gpu-memory 1M"])
def test_a_tree(cuimg, mixed_tree, options):
    assert_same_as_one_thread(cuimg, "--device", *options.split(), status=3)


@pytest.mark.parametrize("fault", ["", "cuda:30"])
def test_a_tree_that_the_gpu_joins(cuimg, mixed_tree, fault):
    result = assert_same_as_one_thread(
        cuimg, "-v", status=3, CUIMG_TEST_MACHINE="slow-cpu", CUIMG_FAULT=fault
    )
    assert "starting the GPU" in result.stderr
    # What a fault leaves to the GPU depends on which call is the thirtieth, and so on the threads.
    assert fault or "device: cuda:0" in result.stderr


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_a_tree_on_a_slow_disk(cuimg, mixed_tree, device):
    result = assert_same_as_one_thread(
        cuimg, "-v", "--device", device, status=3, CUIMG_TEST_MACHINE="slow-disk"
    )
    assert result.stderr.count("more files are taken at a time") == 1


def test_large_files_that_the_threads_share(cuimg):
    make_tree(cuimg.folder / "in", ["a.png", "b.ppm"], size=(1200, 900))
    assert_same_as_one_thread(cuimg, "--device", "cpu")


@pytest.mark.parametrize(
    "command", ["compare in in", "stats in", "info --check in", "verify gray in"]
)
def test_reports_keep_their_order(cuimg, mixed_tree, command):
    one, many = (cuimg(*command.split(), "--json", "--threads", n, status=3) for n in ("1", "6"))
    assert one.stdout
    assert many.stdout == one.stdout


@pytest.mark.parametrize("options", ["--format tif", "--pages"])
def test_a_stack_of_small_pages(cuimg, rng, options):
    (cuimg.folder / "in").mkdir()
    (cuimg.folder / "in" / "a.tif").write_bytes(assemble(*stack_of(rng, 9)))
    for threads in ("1", "6"):
        cuimg("invert", "in", threads, *options.split(), "--threads", threads, "--device", "cpu")
    assert snapshot(cuimg.folder / "6") == snapshot(cuimg.folder / "1")
