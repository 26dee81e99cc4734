"""Exports architectures that fxlens was not tuned for, at narrow widths, into the folder that is given."""

import sys

import torch
from torch import nn
from torch.export.experimental import _export_forward_backward
from torch.nn import functional as F

WIDTH = 16


class Experts(nn.Module):
    """Each expert takes only its own tokens, so their number is known only when it runs."""

    def __init__(self, count):
        super().__init__()
        self.norm = nn.RMSNorm(WIDTH)
        self.router = nn.Linear(WIDTH, count)
        self.experts = nn.ModuleList(
            nn.Sequential(nn.Linear(WIDTH, 2 * WIDTH), nn.SiLU(), nn.Linear(2 * WIDTH, WIDTH)) for _ in range(count)
        )

    def forward(self, x):
        tokens = self.norm(x)
        weights, chosen = self.router(tokens).softmax(-1).topk(2)
        result = torch.zeros_like(x)
        for index, expert in enumerate(self.experts):
            rows, places = torch.where(chosen == index)
            result.index_add_(0, rows, expert(tokens[rows]) * weights[rows, places, None])
        return x + result


class Residual(nn.Module):
    def __init__(self, before, after):
        super().__init__()
        self.first = nn.Sequential(nn.GroupNorm(4, before), nn.SiLU(), nn.Conv2d(before, after, 3, padding=1))
        self.time = nn.Linear(WIDTH, after)
        self.second = nn.Sequential(nn.GroupNorm(4, after), nn.SiLU(), nn.Conv2d(after, after, 3, padding=1))
        self.skip = nn.Conv2d(before, after, 1)
        self.attention = nn.MultiheadAttention(after, 2, kdim=WIDTH, vdim=WIDTH, batch_first=True)

    def forward(self, x, time, text):
        x = self.skip(x) + self.second(self.first(x) + self.time(time)[:, :, None, None])
        attended, _ = self.attention(x.flatten(2).mT, text, text, need_weights=False)
        return x + attended.mT.reshape(x.shape)


class UNet(nn.Module):
    def __init__(self, widths=(8, 16, 24, 32)):
        super().__init__()
        steps = list(zip(widths, widths[1:]))
        self.time = nn.Sequential(nn.Linear(1, WIDTH), nn.SiLU(), nn.Linear(WIDTH, WIDTH))
        self.stem = nn.Conv2d(3, widths[0], 3, padding=1)
        self.down = nn.ModuleList(Residual(a, b) for a, b in steps)
        self.middle = Residual(widths[-1], widths[-1])
        self.up = nn.ModuleList(Residual(2 * b, a) for a, b in reversed(steps))
        self.head = nn.Conv2d(widths[0], 3, 1)

    def forward(self, x, step, text):
        time, x, skips = self.time(step), self.stem(x), []
        for block in self.down:
            skips.append(block(x, time, text))
            x = F.avg_pool2d(skips[-1], 2)
        x = self.middle(x, time, text)
        for block in self.up:
            x = block(torch.cat([F.interpolate(x, scale_factor=2), skips.pop()], 1), time, text)
        return self.head(x)


class Training(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(*(nn.TransformerEncoderLayer(WIDTH, 2, 32, 0) for _ in range(8)))

    def forward(self, x):
        return (self.layers(x).square().mean(),)


torch.manual_seed(0)
sequence = torch.randn(5, 2, WIDTH)
export = torch.export.export
programs = {
    "mixture_of_experts": export(nn.Sequential(*(Experts(8) for _ in range(6))), (torch.randn(12, WIDTH),)),
    "diffusion_unet": export(UNet().eval(), (torch.randn(1, 3, 16, 16), torch.rand(1, 1), torch.randn(1, 4, WIDTH))),
    "encoder_decoder": export(nn.Transformer(WIDTH, 2, 6, 6, 32).eval(), (sequence, sequence[:3].clone())),
    "training": _export_forward_backward(export(Training(), (sequence,))),
}
for name, program in programs.items():
    torch.export.save(program, f"{sys.argv[1]}/{name}.pt2")
