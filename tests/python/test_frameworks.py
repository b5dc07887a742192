"""PyTorch, CuPy and JAX on a GPU. Streams are kept busy, so that a missing order gives old data."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import cuimg

pytestmark = pytest.mark.usefixtures("needs_gpu")

STEPS = "smooth,resize=33x21"
BUSY_CYCLES = 50_000_000


@pytest.fixture
def torch():
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("PyTorch has no GPU")
    return torch


def test_torch_works_on_its_current_stream_and_hands_over_to_another(torch, picture):
    pixels = picture()
    source = torch.from_numpy(pixels).cuda().permute(2, 0, 1).contiguous()
    planar = torch.zeros_like(source)
    cuimg.apply(STEPS, planar.permute(1, 2, 0)).numpy()
    first, second = torch.cuda.Stream(), torch.cuda.Stream()
    for given in (None, second, second.cuda_stream):
        planar.zero_()
        torch.cuda.synchronize()
        with torch.cuda.stream(first):
            torch.cuda._sleep(BUSY_CYCLES)
            planar.copy_(source)
            result = cuimg.apply(
                "invert", cuimg.apply(STEPS, planar.permute(1, 2, 0), stream=given)
            )
        with torch.cuda.stream(torch.cuda.Stream()):
            assert_array_equal(torch.from_dlpack(result).cpu(), 255 - cuimg.apply(STEPS, pixels))
    assert torch.from_dlpack(result).data_ptr() == torch.from_dlpack(result).data_ptr()


def test_torch_may_drop_an_input_that_another_stream_still_has_to_read(torch, picture):
    pixels, busy = picture(), torch.cuda.Stream()
    image = torch.from_numpy(pixels).cuda()
    cuimg.apply(STEPS, image).numpy()
    with torch.cuda.stream(busy):
        torch.cuda._sleep(BUSY_CYCLES)
    result = cuimg.apply(STEPS, image, stream=busy)
    del image
    torch.zeros(pixels.shape, dtype=torch.uint8, device="cuda")
    assert_array_equal(result.numpy(), cuimg.apply(STEPS, pixels))


def test_torch_reads_batches_long_after_they_were_dropped(torch, photos):
    options = {"batch_size": 2, "layout": "chw", "dtype": torch.bfloat16, "shuffle": True}
    steps = "crop=random,resize=16x16"
    copies = []
    with torch.cuda.stream(torch.cuda.Stream()):
        for batch in cuimg.Loader(photos * 3, steps, device=torch.device("cuda", 0), **options):
            images = torch.from_dlpack(batch.images)
            torch.cuda._sleep(BUSY_CYCLES // 5)
            copies.append(images.clone())
        ours = torch.cat(copies).cpu()
    on_host = [torch.from_dlpack(b.images) for b in cuimg.Loader(photos * 3, steps, **options)]
    assert ours.dtype == torch.bfloat16 and torch.equal(ours, torch.cat(on_host))


def test_torch_tensors_are_saved_from_anywhere(torch, picture):
    pixels = picture()
    host = torch.from_numpy(pixels)
    for tensor in (host, host.pin_memory(), host.cuda()):
        assert cuimg.encode(tensor[:, ::2], "png") == cuimg.encode(pixels[:, ::2], "png")
        assert_array_equal(cuimg.apply(STEPS, tensor), cuimg.apply(STEPS, pixels))


def test_cupy_works_on_its_current_stream_and_hands_over_to_another(picture, photos):
    cupy = pytest.importorskip("cupy")
    pixels = picture().astype(np.uint16) * 200
    source, image = cupy.asarray(pixels), cupy.zeros(pixels.shape, np.uint16)
    ballast = cupy.empty(1 << 28, np.uint8)
    cuimg.apply(STEPS, image[::-1, ::2]).numpy()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        for _ in range(200):
            ballast.data.memset_async(1, ballast.nbytes, stream)
        image.data.copy_from_device_async(source.data, source.nbytes, stream)
        result = cuimg.apply(STEPS, image[::-1, ::2])
    with cupy.cuda.Stream(non_blocking=True):
        assert_array_equal(cupy.from_dlpack(result).get(), cuimg.apply(STEPS, pixels[::-1, ::2]))
        batch = cuimg.load_batch(photos, STEPS, device="cuda")
        assert_array_equal(
            cupy.from_dlpack(batch.images).get(), cuimg.load_batch(photos, STEPS).images
        )


def test_jax_gives_and_takes_arrays(picture, photos):
    jnp = pytest.importorskip("jax.numpy")
    pixels = picture()
    results = [cuimg.apply(STEPS, jnp.asarray(pixels) ^ np.uint8(i)) for i in range(20)]
    for i, result in enumerate(results):
        assert result.device == "cuda:0"
        assert_array_equal(jnp.from_dlpack(result), cuimg.apply(STEPS, pixels ^ np.uint8(i)))
    loader = cuimg.Loader(photos, STEPS, batch_size=2, device="cuda", dtype="float16")
    doubled = [jnp.from_dlpack(batch.images) * 2 for batch in loader]
    expected = cuimg.load_batch(photos, STEPS, dtype="float16").images * 2
    assert_array_equal(np.concatenate(doubled), expected, strict=True)
