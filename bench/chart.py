"""Draws the ratios that `make bench` prints: python3 bench/chart.py < OUTPUT > docs/performance.svg"""

import math
import re
import sys

LEFT, WIDTH, ROW, TOP = 190, 440, 20, 50
COLOURS = {"praxo-c": "#2b6cb0", "praxo-python": "#b7791f"}


def text(left: float, top: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{left}" y="{top}" text-anchor="{anchor}">{words}</text>'


def main() -> None:
    rows = sorted(
        (line.split("\t") for line in sys.stdin if re.match(r"praxo-.*\t(met|MISSED)$", line)),
        key=lambda row: row[0],
    )
    if not rows:
        sys.exit("chart.py: the input has no ratios")
    # The axis runs over the powers of two that hold every ratio, every goal and 1.
    powers = [0, *(math.log2(float(figure)) for row in rows for figure in row[3:5])]
    lowest, highest = math.ceil(min(powers)) - 1, math.floor(max(powers)) + 1

    def x(ratio: float) -> float:
        return round(LEFT + WIDTH * (math.log2(ratio) - lowest) / (highest - lowest), 1)

    bottom = TOP + ROW * len(rows)
    shapes = [text(10, 20, "Times as fast as the fastest peer (Python: the fastest in Python). A tick marks the goal.")]
    for power in range(lowest, highest + 1):
        ratio = 2.0**power
        shapes.append(f'<path d="M{x(ratio)} {TOP - 4}V{bottom}" stroke="{"#555" if ratio == 1 else "#ddd"}"/>')
        shapes.append(text(x(ratio), TOP - 10, f"{ratio:g}x" if power >= 0 else f"1/{1 / ratio:g}", "middle"))
    for i, (ours, workload, _, measured, goal, _) in enumerate(rows):
        top, ends = TOP + ROW * i, sorted((x(1), x(float(measured))))
        shapes += [
            text(LEFT - 10, top + 13, f"{workload}, {'C' if ours == 'praxo-c' else 'Python'}", "end"),
            f'<rect x="{ends[0]}" y="{top + 2}" width="{ends[1] - ends[0]:.1f}" height="14" fill="{COLOURS[ours]}"/>',
            f'<path d="M{x(float(goal))} {top}v18" stroke="#000" stroke-width="2"/>',
            text(max(ends[1], x(float(goal))) + 6, top + 13, f"{float(measured):.{1 if float(measured) >= 1 else 2}f}"),
        ]
    size = f'width="{LEFT + WIDTH + 40}" height="{bottom + 10}"'
    print(f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">')
    print('<rect width="100%" height="100%" fill="#fff"/>', *shapes, "</svg>", sep="\n")


if __name__ == "__main__":
    main()
