"""Small multiples of line charts as SVG, with a logarithmic x axis that they share."""

import math
from collections.abc import Iterator

Point = tuple[float, float]
Curves = dict[str, list[Point]]

COLOURS = ("#d55e00", "#0072b2")
COLUMNS = 4
CELL_WIDTH, CELL_HEIGHT = 240, 200
LEFT, RIGHT, TOP, BOTTOM = 62, 228, 30, 156
X_RANGE = (100, 10_000)


def _text(x: float, y: float, text: str, anchor: str = "middle", extra: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" {extra}>{text}</text>'


def _line(points: list[Point], colour: str, width: int = 1) -> str:
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="{width}"/>'


def _round_ticks(values: list[float]) -> list[float]:
    """About four, with the values between the first and the last."""
    rough = max(max(values) - min(values), 1) / 4
    decade = 10.0 ** math.floor(math.log10(rough))
    step = next(decade * each for each in (1, 2, 5, 10) if decade * each >= rough)
    first, last = math.floor(min(values) / step), math.floor(max(values) / step) + 1
    return [step * index for index in range(first, last + 1)]


def _panel(title: str, curves: Curves, x_label: str, y_label: str) -> Iterator[str]:
    ticks = _round_ticks([y for curve in curves.values() for _, y in curve])

    def across(x: float) -> float:
        return LEFT + (RIGHT - LEFT) * math.log(x / X_RANGE[0], X_RANGE[1] / X_RANGE[0])

    def down(y: float) -> float:
        return BOTTOM + (TOP - BOTTOM) * (y - ticks[0]) / (ticks[-1] - ticks[0])

    for y in ticks:
        yield _line([(LEFT, down(y)), (RIGHT, down(y))], "#ddd")
        yield _text(LEFT - 5, down(y) + 4, f"{y:,g}", "end")
    for x in (100, 600, 6000):
        yield _line([(across(x), TOP), (across(x), BOTTOM)], "#ddd")
        yield _text(across(x), BOTTOM + 15, f"{x:,}")
    for curve, colour in zip(curves.values(), COLOURS, strict=False):
        points = [(across(x), down(y)) for x, y in curve]
        yield _line(points, colour, 2)
        yield from (f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3" fill="{colour}"/>' for x, y in points)
    yield _text((LEFT + RIGHT) / 2, TOP - 10, title, extra='font-weight="bold"')
    yield _text((LEFT + RIGHT) / 2, BOTTOM + 31, x_label)
    yield _text(-(TOP + BOTTOM) / 2, 15, y_label, extra='transform="rotate(-90)"')


def _legend(curves: Curves) -> Iterator[str]:
    for index, (label, colour) in enumerate(zip(curves, COLOURS, strict=False)):
        y = 80 + 22 * index
        yield _line([(LEFT, y), (LEFT + 26, y)], colour, 3)
        yield _text(LEFT + 34, y + 4, label, "start")


def figure(panels: dict[str, Curves], x_label: str, y_label: str) -> str:
    """Every panel has the same two curves, which a last cell names."""
    cells = [_panel(title, curves, x_label, y_label) for title, curves in panels.items()]
    cells.append(_legend(next(iter(panels.values()))))
    width, height = COLUMNS * CELL_WIDTH, math.ceil(len(cells) / COLUMNS) * CELL_HEIGHT
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        ' font-family="sans-serif" font-size="12" fill="#222">',
        f'<rect width="{width}" height="{height}" fill="white"/>',
    ]
    for index, cell in enumerate(cells):
        row, column = divmod(index, COLUMNS)
        shift = f"translate({column * CELL_WIDTH} {row * CELL_HEIGHT})"
        parts.append(f'<g transform="{shift}">{"".join(cell)}</g>')
    return "\n".join([*parts, "</svg>\n"])
