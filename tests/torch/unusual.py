"""Programs whose weights or guards are harder to convert than those of the fixtures."""

import json

import oracle
import torch
from programs import module
from torch import nn
from torch.export import Dim, export


def even_size():
    def forward(self, x):
        return x + 1 if x.shape[0] % 2 == 0 else x - 1

    return export(module(forward), (torch.ones(4, 2),), dynamic_shapes=({0: Dim.AUTO},))


def doubled_size():
    def forward(self, x, y):
        return x.sum() + y.sum()

    half = Dim("half", min=2, max=32)
    shapes = ({0: 2 * half}, {0: 2 * half + 1})
    return export(module(forward), (torch.ones(4, 2), torch.ones(5, 2)), dynamic_shapes=shapes)


def subclass():
    from torch.testing._internal.two_tensor import TwoTensor

    def forward(self, x):
        return (x * self.pair).a + self.fc(x)

    net = module(forward, fc=nn.Linear(3, 3))
    net.register_buffer("pair", TwoTensor(torch.randn(3), torch.randn(3)))
    return export(net, (torch.randn(3),), strict=False)


def views():
    """Frozen, expanded and gapped weights, and two that span several windows of a reader."""
    large = torch.randn(3001, 3001)

    def forward(self, x):
        corner = self.large[-1, :4] + self.large[:4, -1] + self.columns[-4:, 3]
        return x * self.counts + self.repeated.sum(0) + self.gapped + corner

    net = module(
        forward,
        counts=nn.Parameter(torch.arange(4), requires_grad=False),
        repeated=torch.randn(4).expand(3, 4),
        gapped=torch.randn(12)[2::3],
        large=large.t(),
        columns=large[:, 5:12],
    )
    return export(net, (torch.randn(4),))


def autocast_on_devices():
    def forward(self, x):
        with torch.autocast("cpu", dtype=torch.bfloat16):
            return self.fc(x + torch.arange(4, device=x.device)).float()

    return export(module(forward, fc=nn.Linear(4, 4)), (torch.randn(2, 4),))


def save(name, folder):
    torch.manual_seed(0)
    program = globals()[name]()
    torch.export.save(program, folder / f"{name}.pt2", extra_files={"notes/é.txt": "kept"})
    outputs = [oracle.describe(v) for v in torch.utils._pytree.tree_leaves(program.module()(*program.example_inputs[0]))]
    (folder / f"{name}.facts.json").write_text(json.dumps({"outputs": outputs}))
