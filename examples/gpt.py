"""Writes gpt.pt2, a small GPT with a dynamic batch size and sequence length.

    node tools/python.js examples/gpt.py
"""

import math
import re
from pathlib import Path

import torch
from torch import nn
from torch.nn import functional as F

VOCABULARY, CONTEXT, WIDTH, HEADS, LAYERS = 96, 64, 16, 2, 4


class Attention(nn.Module):
    def __init__(self):
        super().__init__()
        self.qkv = nn.Linear(WIDTH, 3 * WIDTH)
        self.project = nn.Linear(WIDTH, WIDTH)

    def forward(self, x):
        qkv = self.qkv(x).unflatten(-1, (3 * HEADS, WIDTH // HEADS)).transpose(1, 2)
        query, key, value = qkv.chunk(3, dim=1)
        heads = F.scaled_dot_product_attention(query, key, value, is_causal=True)
        return self.project(heads.transpose(1, 2).flatten(2))


class FeedForward(nn.Module):
    def __init__(self):
        super().__init__()
        self.up = nn.Linear(WIDTH, 4 * WIDTH)
        self.down = nn.Linear(4 * WIDTH, WIDTH)

    def forward(self, x):
        return self.down(F.gelu(self.up(x)))


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.attention_norm = nn.LayerNorm(WIDTH)
        self.attention = Attention()
        self.mlp_norm = nn.LayerNorm(WIDTH)
        self.mlp = FeedForward()

    def forward(self, x):
        x = x + self.attention(self.attention_norm(x))
        return x + self.mlp(self.mlp_norm(x))


class GPT(nn.Module):
    def __init__(self):
        super().__init__()
        self.token_embedding = nn.Embedding(VOCABULARY, WIDTH)
        self.position_embedding = nn.Embedding(CONTEXT, WIDTH)
        self.blocks = nn.ModuleList(Block() for _ in range(LAYERS))
        self.norm = nn.LayerNorm(WIDTH)
        self.head = nn.Linear(WIDTH, VOCABULARY, bias=False)

    def forward(self, tokens):
        positions = torch.arange(tokens.shape[1])
        x = self.token_embedding(tokens) * math.sqrt(WIDTH) + self.position_embedding(positions)
        for block in self.blocks:
            x = block(x)
        return self.head(self.norm(x))


torch.manual_seed(0)
sizes = {0: torch.export.Dim("batch", max=32), 1: torch.export.Dim("sequence", max=CONTEXT)}
program = torch.export.export(GPT().eval(), (torch.randint(VOCABULARY, (2, 12)),), dynamic_shapes=(sizes,))
for node in program.graph.nodes:
    if node.stack_trace:
        # Keep the exporting machine's folders out of the file.
        node.stack_trace = re.sub(r'File "[^"]*/(torch/|examples/)', r'File "\1', node.stack_trace)
torch.export.save(program, Path(__file__).with_suffix(".pt2"))
