"""Train the speech detector on what `prepare.py` saved. It needs only NumPy and PyTorch.

python train.py WORK ../../skspeaker/audio/speech_detector.npz
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from torch import nn

LAYERS = ((1, 1), (2, 2), (4, 4), (8, 8), (16, 0), (32, 0))  # dilation and delay, as in `_speech_network.py`
WIDTH = 48
BATCH = 16


class Network(nn.Module):
    def __init__(self, n_cues):
        super().__init__()
        self.first = nn.Linear(n_cues, WIDTH)
        self.layers = nn.ModuleList(nn.Linear(3 * WIDTH, WIDTH) for _ in LAYERS)
        self.last = nn.Linear(WIDTH, 1)

    def forward(self, cues):
        """Log-odds, and each layer's state in the first frame, which stands for all that went before."""
        state, n, at_rest = self.first(cues).relu(), cues.shape[1], []
        for layer, (dilation, delay) in zip(self.layers, LAYERS, strict=True):
            at_rest.append(state[0, 0])
            rows = torch.cat([state[:, :1].detach().expand(-1, 2 * dilation, -1), state], dim=1)
            middle = rows[:, dilation : dilation + n]
            state = (middle if delay else state) + layer(torch.cat([rows[:, :n], middle, state], dim=2)).relu()
        return self.last(state)[..., 0], at_rest


def loss_of(log_odds, targets):
    """Cross-entropy, and more of it for each scene's verdict: speech must be found, and nothing else ever."""
    loss = nn.functional.binary_cross_entropy_with_logits(log_odds, targets)
    peak, spoken = log_odds.amax(dim=1), targets.sum(dim=1)
    verdict = nn.functional.softplus(peak) * (spoken == 0) + nn.functional.softplus(5 - peak) * (spoken >= 10)
    return loss + 0.05 * verdict.mean()


def export(network, mean, scale, silence, file):
    """Save the weights, with the cues' standardisation folded into the first layer."""
    first = network.first.weight.T / scale[:, None]
    weights = {
        "first": first,
        "first_bias": network.first.bias - mean @ first,
        "taps": torch.stack([layer.weight.T.reshape(3, WIDTH, WIDTH) for layer in network.layers]),
        "biases": torch.stack([layer.bias for layer in network.layers]),
        "last": network.last.weight[0],
        "last_bias": network.last.bias,
        "at_rest": torch.stack(network(((silence - mean) / scale)[None, None])[1]),
    }
    np.savez(file, allow_pickle=False, **{name: w.detach().contiguous().numpy() for name, w in weights.items()})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("weights", type=Path)
    parser.add_argument("--steps", type=int, default=18000)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    with np.load(arguments.work / "scenes.npz") as scenes:
        cues, targets, silence = (torch.from_numpy(scenes[name]) for name in ("cues", "targets", "silence"))
    scale, mean = torch.std_mean(cues[:1000].float(), dim=(0, 1))

    network = Network(len(mean))
    matrices = [layer.weight for layer in (network.first, *network.layers)]
    others = [parameter for parameter in network.parameters() if all(parameter is not m for m in matrices)]
    optimizers = [
        torch.optim.Muon(matrices, 4e-3, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, 4e-3, weight_decay=0),
    ]
    schedules = [torch.optim.lr_scheduler.LinearLR(each, 1, 0.01, arguments.steps) for each in optimizers]
    losses = []
    for step in range(1, arguments.steps + 1):
        rows = torch.randint(len(cues), (BATCH,))
        batch = (torch.cat([silence.expand(BATCH, 1, -1), cues[rows]], dim=1) - mean) / scale
        with torch.autocast("cpu", torch.bfloat16):
            log_odds = network(batch)[0][:, 1:]
        loss = loss_of(log_odds.float(), targets[rows].float())
        network.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1)
        for optimizer, schedule in zip(optimizers, schedules, strict=True):
            optimizer.step()
            schedule.step()
        losses.append(loss.item())
        if step % 1000 == 0:
            print(f"step {step}: loss {np.mean(losses[-1000:]):.4f}", flush=True)
    export(network, mean, scale, silence, arguments.weights)


if __name__ == "__main__":
    main()
