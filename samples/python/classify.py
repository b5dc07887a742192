#!/usr/bin/env python3
"""Prints, as CSV, the class that a model from train.py gives each picture."""

import argparse
import csv
import sys

import torch
import torchvision

import cuimg


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("pictures", nargs="+", help="files or directories")
    arguments = parser.parse_args()

    saved = torch.load(arguments.model, weights_only=True)
    model = torchvision.models.resnet18(num_classes=len(saved["classes"]))
    model.load_state_dict(saved["weights"])
    model.cuda().half().eval()

    loader = cuimg.Loader(
        arguments.pictures,
        "rgb,resize=256:fit=short:filter=bilinear,crop=224",
        batch_size=256,
        device="cuda",
        layout="chw",
        dtype="float16",
        mean=(0.485, 0.456, 0.406),
        std=(0.229, 0.224, 0.225),
    )
    paths = loader.paths
    table = csv.writer(sys.stdout, lineterminator="\n")
    with torch.inference_mode():
        for batch in loader:
            best = model(torch.from_dlpack(batch.images)).argmax(1).tolist()
            for index, number in zip(batch.indices, best, strict=True):
                table.writerow([paths[index], saved["classes"][number]])


if __name__ == "__main__":
    main()
