"""Draws each kernel's ratio to the best peer as an SVG chart, with a panel for each table."""

import math
from dataclasses import dataclass
from html import escape
from statistics import geometric_mean

from figures import Run, Table

# The background is transparent, so each colour has a contrast of more than 3.5 with both white and near-black.
INK, GAIN, LOSS = "#767d87", "#2f7fe0", "#dd4f2b"
PANEL, NAMES, VALUES, TOP, LINE, BOTTOM = 310, 122, 46, 48, 18, 50  # In pixels.


@dataclass
class Axis:
    """A scale in powers of two, on which a loss is as long as the gain that would undo it."""

    lowest: int
    highest: int

    def x(self, ratio: float) -> float:
        return NAMES + (PANEL - NAMES - VALUES) * (math.log2(ratio) - self.lowest) / (self.highest - self.lowest)


def text(x: float, y: float, words: str, more: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y}" {more}>{escape(words)}</text>'


def bars_of(run: Run, table: Table) -> dict[str, float]:
    """Best first. Of our ratios for a kernel, one for each API, the lowest counts."""
    ratios = {row.label: [ratio for name in run.ours if (ratio := run.ratio(row, name))] for row in table.rows}
    return dict(sorted(((label, min(ours)) for label, ours in ratios.items() if ours), key=lambda bar: -bar[1]))


def draw_grid(axis: Axis, end: int) -> list[str]:
    shapes = []
    for power in range(axis.lowest, axis.highest + 1):
        x = axis.x(2.0**power)
        shapes.append(f'<path d="M{x:.1f} {TOP - 2}V{end}" stroke="{INK}" opacity="{0.25 if power else 1}"/>')
        if power % 2 == 0:
            label = f"{2**power}x" if power >= 0 else f"1/{2**-power}"
            shapes.append(text(x, end + 14, label, 'text-anchor="middle" font-size="11"'))
    return shapes


def draw_bar(axis: Axis, y: int, label: str, ratio: float) -> list[str]:
    left, right = sorted((axis.x(1), axis.x(ratio)))
    colour = GAIN if ratio >= 1 else LOSS
    stress = "" if ratio >= 1 else f'fill="{LOSS}" font-weight="bold"'
    return [
        text(NAMES - 6, y + 11, label, f'text-anchor="end" {stress}'),
        f'<rect x="{left:.1f}" y="{y + 1}" width="{max(right - left, 1):.1f}" height="{LINE - 6}" fill="{colour}"/>',
        text(right + 4, y + 11, f"{ratio:.{1 if ratio >= 2 else 2}f}", stress),
    ]


def draw_panel(axis: Axis, title: str, bars: dict[str, float]) -> list[str]:
    shapes = [
        text(PANEL / 2, 18, title, 'text-anchor="middle" font-size="14" font-weight="bold"'),
        text(PANEL / 2, 35, f"geometric mean {geometric_mean(bars.values()):.2f}x", 'text-anchor="middle"'),
        *draw_grid(axis, TOP + LINE * len(bars)),
    ]
    for place, (label, ratio) in enumerate(bars.items()):
        shapes += draw_bar(axis, TOP + LINE * place, label, ratio)
    return shapes


def draw(run: Run, tables: list[Table]) -> str:
    panels = {table.title: bars for table in tables if (bars := bars_of(run, table))}
    if not panels:
        raise ValueError("no kernel has a ratio to a peer")
    powers = [math.log2(ratio) for bars in panels.values() for ratio in bars.values()]
    axis = Axis(min(-1, math.floor(min(powers))), max(2, math.ceil(max(powers))))
    width, height = PANEL * len(panels), TOP + LINE * max(map(len, panels.values())) + BOTTOM
    caption = f"Speed over the best of {', '.join(run.peers)}" + (", in the slower API" if len(run.ours) > 1 else "")
    shapes = [f"<title>{escape(caption)}</title>", text(width / 2, height - 8, caption, 'text-anchor="middle"')]
    for place, (title, bars) in enumerate(panels.items()):
        shapes += [f'<g transform="translate({PANEL * place})">', *draw_panel(axis, title, bars), "</g>"]
    frame = f'width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
    style = f'font-family="Helvetica, Arial, sans-serif" font-size="12" fill="{INK}"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {frame} {style}>', *shapes, "</svg>\n"])
