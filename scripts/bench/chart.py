"""Draws the ratios in the tables of docs/performance.md as bars, in SVG.

Usage: chart.py docs/performance.md >docs/ratios.svg
"""

import math
import sys
from pathlib import Path
from xml.sax.saxutils import escape

# For each panel: its title, and the first heading of the table whose column "ratio" it draws.
PANELS = [
    ("Fitting", "fit"),
    ("From file to answer", "file to answer"),
    ("Serving", "rows a second"),
]
PANEL_WIDTH, LABEL_WIDTH, BAR_WIDTH = 300, 132, 124
TOP, ROW_HEIGHT = 58, 22
STYLE = """
text { font: 13px sans-serif; fill: #1f2933 }
.title { font-weight: bold }
.label { text-anchor: end }
rect { fill: #2f6fb0 }
line { stroke: #c2410c; stroke-width: 1.5 }
"""


def ratios(page: str, heading: str) -> list[tuple[str, float]]:
    table = next(block for block in page.split("\n\n") if block.startswith(f"| {heading} |"))
    header, _, *rows = (
        [cell.strip(" *") for cell in line.split("|")] for line in table.split("\n")
    )
    return [(row[1], float(row[header.index("ratio")])) for row in rows]


def panel(title: str, bars: list[tuple[str, float]], left: int) -> list[str]:
    origin = left + LABEL_WIDTH
    scale = BAR_WIDTH / math.ceil(max(ratio for _, ratio in bars))
    parts = [f'<text class="title" x="{origin}" y="{TOP - 12}">{title}</text>']
    for index, (name, ratio) in enumerate(bars):
        y, length = TOP + index * ROW_HEIGHT, ratio * scale
        parts += [
            f'<text class="label" x="{origin - 6}" y="{y + 13}">{escape(name)}</text>',
            f'<rect x="{origin}" y="{y}" width="{length:.1f}" height="16"/>',
            f'<text x="{origin + max(length, scale) + 4:.1f}" y="{y + 13}">{ratio:.1f}</text>',
        ]
    x, bottom = origin + scale, TOP + len(bars) * ROW_HEIGHT
    return [*parts, f'<line x1="{x:.1f}" x2="{x:.1f}" y1="{TOP - 4}" y2="{bottom}"/>']


def main() -> None:
    page = Path(sys.argv[1]).read_text()
    panels = [(title, ratios(page, heading)) for title, heading in PANELS]
    width = PANEL_WIDTH * len(panels)
    height = TOP + ROW_HEIGHT * max(len(bars) for _, bars in panels) + 8
    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}">')
    print(f'<style>{STYLE}</style><path d="M0 0H{width}V{height}H0" fill="white"/>')
    print('<text x="12" y="20">Times as fast as the fastest peer. The line marks its speed.</text>')
    for index, (title, bars) in enumerate(panels):
        print(*panel(title, bars, index * PANEL_WIDTH), sep="\n")
    print("</svg>")


if __name__ == "__main__":
    main()
