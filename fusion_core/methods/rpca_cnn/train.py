"""Train the network of `rpca-cnn` on generated pictures. Needs the `train` extra (torch).

python -m fusion_core.methods.rpca_cnn.train resources/rpca_cnn.npz
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from fusion_core.files.stored import write_arrays
from fusion_core.methods.rpca_cnn.examples import SIZE, training_pair
from fusion_core.methods.rpca_cnn.network import (
    FEATURE_SIDE,
    FORMAT_VERSION,
    PATCH,
    STRENGTH_FLOOR,
    Network,
)

# Far narrower than the paper's 256, so that it trains in minutes on one core.
MAPS, HIDDEN = (16, 32, 32), 48
CROP = 30  # 64 overlapping patches, which share their convolutions
CROPS_A_BATCH, LEARNING_RATE = 32, 4e-3  # those that made the shipped weights
LOG_EVERY = 250  # steps


class TorchNetwork(torch.nn.Module):
    """`Network`, in torch's layout."""

    def __init__(self) -> None:
        super().__init__()
        self.conv1 = _xavier(MAPS[0], 1, 3, 3)
        self.conv2 = _xavier(MAPS[1], MAPS[0], 3, 3)
        self.conv3 = _xavier(MAPS[2], MAPS[1], 3, 3)
        self.hidden = _xavier(2 * HIDDEN, MAPS[2], FEATURE_SIDE, FEATURE_SIDE)
        self.output = _xavier(2, HIDDEN, 1, 1)

    def zero_sum_conv1(self) -> torch.Tensor:
        return self.conv1 - self.conv1.mean(dim=(2, 3), keepdim=True)

    def forward(self, first: torch.Tensor, second: torch.Tensor) -> torch.Tensor:
        maps = torch.cat([first, second]).contiguous(memory_format=torch.channels_last)
        maps = functional.conv2d(maps, self.zero_sum_conv1()).relu()
        maps = functional.max_pool2d(functional.conv2d(maps, self.conv2), 2).relu()
        maps = functional.conv2d(maps, self.conv3).relu()
        strength = functional.avg_pool2d(maps.mean(dim=1, keepdim=True), FEATURE_SIDE, stride=1)
        as_first, as_second = functional.conv2d(maps, self.hidden).chunk(2, dim=1)
        forward, backward = (as_first + as_second.roll(len(first), dims=0)).relu().chunk(2)
        logits = functional.conv2d(forward - backward, self.output)
        return logits / (sum(strength.chunk(2)) + STRENGTH_FLOOR)

    def exported(self) -> Network:
        layers = self.zero_sum_conv1(), self.conv2, self.conv3, self.hidden, self.output
        conv1, conv2, conv3, hidden, output = (
            layer.detach().permute(2, 3, 1, 0).contiguous().numpy() for layer in layers
        )
        return Network(conv1, conv2, conv3, hidden, output[0, 0])


def train(pairs: list[np.ndarray], steps: int, rng: np.random.Generator) -> Network:
    model = TorchNetwork()
    optimiser = torch.optim.Adam(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, total_steps=steps)
    centres = slice(PATCH // 2 - 1, 1 - PATCH // 2)
    losses = []
    for step in range(1, steps + 1):
        first, second, mask = _batch(pairs, rng).chunk(3, dim=1)
        truth = functional.avg_pool2d(mask[..., centres, centres], 2)
        loss = functional.cross_entropy(model(first, second), torch.cat([truth, 1 - truth], 1))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if step % LOG_EVERY == 0:
            mean_loss = np.mean(losses[-LOG_EVERY:])
            print(f"step {step} of {steps}: loss {mean_loss:.4f}", file=sys.stderr)
    return model.exported()


def _batch(pairs: list[np.ndarray], rng: np.random.Generator) -> torch.Tensor:
    crops = []
    for index in rng.integers(len(pairs), size=CROPS_A_BATCH):
        top, left = rng.integers(SIZE - CROP + 1, size=2)
        crop = pairs[index][:, top : top + CROP, left : left + CROP]
        crop = np.rot90(crop, int(rng.integers(4)), axes=(1, 2))
        crops.append(crop[..., ::-1] if rng.random() < 0.5 else crop)
    return torch.from_numpy(np.stack(crops))


def _xavier(*shape: int) -> torch.nn.Parameter:
    return torch.nn.Parameter(torch.nn.init.xavier_uniform_(torch.empty(shape)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--pairs", type=int, default=400)
    parser.add_argument("--steps", type=int, default=4000)
    args = parser.parse_args()
    torch.set_num_threads(1)  # so that sums run in one order, and the seed fixes the weights
    torch.manual_seed(args.seed)
    rng = np.random.default_rng(args.seed)
    pairs = [training_pair(rng) for _ in range(args.pairs)]
    write_arrays(args.output, FORMAT_VERSION, train(pairs, args.steps, rng)._asdict())


if __name__ == "__main__":
    main()
