"""The examples of docs/python.md, and the programs in samples/python."""

import re
import shutil
import tarfile
from pathlib import Path

import pytest

import cuimg

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = re.findall(r"^```python\n(.*?)^```", (ROOT / "docs/python.md").read_text(), re.M | re.S)


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_examples_run(example, photos, request):
    if "torch" in example:
        request.getfixturevalue("needs_gpu")
        pytest.importorskip("torch")
    shutil.copy(photos[0], "in.jpg")
    Path("stack.pgm").write_bytes(b"P5 1 1 255 x" * 3)
    cuimg.convert("copy", "stack.pgm", "stack.tif")
    Path("a.cls").write_text("3")
    cuimg.save(cuimg.load("in.jpg", "threshold=otsu"), "a.png")
    with tarfile.open("shard.tar", "w") as tar:
        for path, name in [("in.jpg", "a.jpg"), ("a.png", None), ("a.cls", None)]:
            tar.add(path, name)
    exec(example, {})


@pytest.mark.parametrize("program", ["train.py", "classify.py"])
def test_samples_run(program, photos, needs_gpu, run_python):
    torch = pytest.importorskip("torch")
    models = pytest.importorskip("torchvision.models")
    for i, path in enumerate(photos):
        Path(f"photos/{i % 2}").mkdir(exist_ok=True)
        shutil.move(path, f"photos/{i % 2}")
    if program == "train.py":
        printed = run_python(ROOT / "samples/python" / program, "photos", "model.pt", "--epochs=2")
        assert re.findall(r"epoch (\d): loss \d", printed) == ["0", "1"]
        assert torch.load("model.pt")["classes"] == ["0", "1"]
    else:
        weights = models.resnet18(num_classes=2).state_dict()
        torch.save({"classes": ["cat", "dog"], "weights": weights}, "model.pt")
        printed = run_python(ROOT / "samples/python" / program, "model.pt", "photos")
        assert len(re.findall(r"^photos/.*,(cat|dog)$", printed, re.M)) == len(photos)
