"""Time against size, as SVG, with both axes logarithmic."""

import math
from collections.abc import Mapping
from html import escape

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 820, 440, 70, 560, 20, 390
COLORS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]

Lines = Mapping[str, Mapping[int, float]]


def svg(solid: Lines, dashed: Lines) -> str:
    """Each line maps numbers of items to milliseconds."""
    lines = {**solid, **dashed}
    sizes = sorted({size for line in lines.values() for size in line})
    powers = [math.log10(time) for line in lines.values() for time in line.values()]
    low, high = math.floor(min(powers)), math.floor(max(powers)) + 1

    def x(size: int) -> int:
        return round(LEFT + (RIGHT - LEFT) * math.log(size / sizes[0]) / (math.log(sizes[-1] / sizes[0]) or 1))

    def y(time: float) -> int:
        return round(BOTTOM - (BOTTOM - TOP) * (math.log10(time) - low) / (high - low))

    def text(left: int, top: int, anchor: str, words: str) -> str:
        return f'<text x="{left}" y="{top}" text-anchor="{anchor}">{escape(words)}</text>'

    shapes = [f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>']
    for time in (10.0**power for power in range(low, high + 1)):
        shapes.append(f'<path d="M{LEFT} {y(time)}H{RIGHT}" stroke="#ddd"/>')
        shapes.append(text(LEFT - 8, y(time) + 4, "end", f"{time:,g} ms"))
    shapes += [text(x(size), BOTTOM + 20, "middle", f"{size:,}") for size in sizes]
    shapes.append(text((LEFT + RIGHT) // 2, BOTTOM + 42, "middle", "items in the map"))
    for place, (name, line) in enumerate(sorted(lines.items(), key=lambda it: -it[1][max(it[1])])):
        dashes = ' stroke-dasharray="6 4"' if name in dashed else ""
        pen = f'fill="none" stroke="{COLORS[place % len(COLORS)]}" stroke-width="2"{dashes}'
        points, row = " ".join(f"{x(size)},{y(time)}" for size, time in sorted(line.items())), TOP + 10 + 22 * place
        shapes += [f'<polyline points="{points}" {pen}/>', f'<path d="M{RIGHT + 25} {row}h26" {pen}/>']
        shapes.append(text(RIGHT + 58, row + 4, "start", name))
    frame = f'xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" font-family="sans-serif" font-size="13"'
    return "\n".join([f"<svg {frame}>", "<title>Median time of a command against size</title>", *shapes, "</svg>\n"])
