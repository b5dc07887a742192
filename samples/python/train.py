#!/usr/bin/env python3
"""Trains a ResNet-18 on a directory that has a subdirectory of pictures for each class."""

import argparse
from pathlib import Path

import torch
import torchvision

import cuimg


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", type=Path)
    parser.add_argument("model", type=Path, help="the file to write")
    parser.add_argument("--epochs", type=int, default=10)
    arguments = parser.parse_args()
    if arguments.model.exists():
        parser.error(f"{arguments.model} already exists")

    loader = cuimg.Loader(
        arguments.pictures,
        "rgb,crop=random,resize=224x224:filter=bilinear,flip=h:chance=0.5",
        batch_size=256,
        device="cuda",
        layout="chw",
        dtype="bfloat16",
        mean=(0.485, 0.456, 0.406),
        std=(0.229, 0.224, 0.225),
        shuffle=True,
        on_error="skip",
    )
    names = [Path(path).parent.name for path in loader.paths if path]
    numbers = {name: number for number, name in enumerate(sorted(set(names)))}
    labels = torch.tensor([numbers[name] for name in names])

    model = torchvision.models.resnet18(num_classes=len(numbers)).cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    for epoch in range(arguments.epochs):
        losses = []
        for batch in loader:
            images = torch.from_dlpack(batch.images)
            targets = labels[batch.indices].cuda(non_blocking=True)
            with torch.autocast("cuda", torch.bfloat16):
                loss = torch.nn.functional.cross_entropy(model(images), targets)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            losses.append(loss.detach())
        print(f"epoch {epoch}: loss {torch.stack(losses).mean():.3f}")
    for error in loader.errors:
        print("skipped", error)
    torch.save({"classes": list(numbers), "weights": model.state_dict()}, arguments.model)


if __name__ == "__main__":
    main()
