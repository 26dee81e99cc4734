"""Saves programs with each kind of operator that has a FLOP formula into the folder that is given."""

import sys

import torch
from torch import nn
from torch.export.experimental import _export_forward_backward


class Products(nn.Module):
    def forward(self, a, b):
        broadcast = a @ b[0]
        summed = torch.einsum("...ij,...jk->...ik", a, b) + torch.baddbmm(broadcast, a, b)
        query = a.reshape(1, 2, 3, 4)
        return summed, nn.functional.scaled_dot_product_attention(query, query, query[..., :2])


class Convolutions(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(4, 6, 3, stride=2, groups=2),
            nn.ConvTranspose2d(6, 4, 2, stride=2, groups=2),
            nn.Conv2d(4, 2, (1, 3)),
        )

    def forward(self, x):
        return (self.layers(x).sum(),)


products = torch.export.export(Products(), (torch.randn(2, 3, 4), torch.randn(2, 4, 5)))
convolutions = torch.export.export(Convolutions(), (torch.randn(2, 4, 9, 9),))
programs = {
    "products": products,
    "core_products": products.run_decompositions(),
    "convolutions": convolutions,
    "backward": _export_forward_backward(convolutions),
}
for name, program in programs.items():
    torch.export.save(program, f"{sys.argv[1]}/{name}.pt2")
