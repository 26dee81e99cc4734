"""python judge_formulas.py PROGRAM: has sympy judge how tests/native/formulas.c reads and prints random sizes.

Prints each disagreement, and then how many expressions there were.
"""

import random
import subprocess
import sys

import sympy
from torch.utils._sympy import functions

SYMBOLS = [sympy.Symbol(name, integer=True, positive=True) for name in ("s0", "s1", "s10", "s77")]
SYMBOLS.append(sympy.Symbol("u0", integer=True))
NAMES = {**vars(sympy), **{name: getattr(functions, name) for name in dir(functions) if name[0].isupper()}}
choose = random.Random(5)


def size(depth):
    if depth == 0:
        return choose.choice(SYMBOLS) if choose.random() < 0.7 else sympy.Integer(choose.randint(1, 9))
    a, b = size(depth - 1), size(choose.randrange(depth))
    divisor = choose.choice([sympy.Integer(2), sympy.Integer(8), *SYMBOLS[:2]])
    return choose.choice(
        [
            lambda: a + b,
            lambda: a - b,
            lambda: sympy.expand(a * b),
            lambda: a * b,
            lambda: choose.randint(-4, 4) * a + choose.randint(-3, 3),
            lambda: functions.FloorDiv(a, divisor),
            lambda: choose.choice([functions.Mod, functions.PythonMod])(a * a, divisor),
            lambda: choose.choice([functions.Max, functions.Min])(a, b),
            lambda: functions.CeilToInt(functions.IntTrueDiv(a, divisor)),
        ]
    )()


def expression():
    a, b = size(choose.randint(1, 3)), size(1)
    relation = choose.choice([sympy.Eq, sympy.Ne, sympy.Lt, sympy.Ge])
    return choose.choice([a, a, a, a / 2, relation(a, b), relation(a, b) & (SYMBOLS[-1] >= 0)])


def faults(wanted, from_srepr, from_str):
    if from_srepr[0] != str(wanted):
        yield f"str {from_srepr[0]}"
    if from_srepr[1] != sympy.srepr(wanted):
        yield f"srepr {from_srepr[1]}, not {sympy.srepr(wanted)}"
    if from_str[2] != from_srepr[2]:
        yield f"shown as {from_str[2]} and as {from_srepr[2]}"
    read = eval(from_str[1], NAMES)
    read = read.xreplace({sympy.Symbol(symbol.name): symbol for symbol in SYMBOLS}) if read is not True else read
    point = {symbol: sympy.Integer(choose.randrange(1, 60) * 16) for symbol in SYMBOLS}
    if sympy.sympify(read).xreplace(point) != wanted.xreplace(point):
        yield f"another value: {from_str[1]}"


expressions = []
while len(expressions) < 1000:
    try:
        expressions.append(expression())
    except (AssertionError, TypeError, ValueError):
        continue  # PyTorch's integer functions refuse some fractions.
lines = "".join(f"{sympy.srepr(wanted)}\n{wanted}\n" for wanted in expressions)
printed = subprocess.run([sys.argv[1]], input=lines, capture_output=True, text=True, check=True).stdout
rows = [line.split("\t") for line in printed.splitlines()]
for wanted, from_srepr, from_str in zip(expressions, rows[::2], rows[1::2], strict=True):
    for fault in faults(wanted, from_srepr, from_str):
        print(f"{wanted}: {fault}")
print(len(expressions))
