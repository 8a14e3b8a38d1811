"""Draws cairn's lead over the best peer on each job, as SVG, from what `race.py --json` wrote."""

import argparse
import json
import math
from html import escape
from pathlib import Path

ROW_HEIGHT = 18
LABEL_WIDTH = 200
PIXELS_PER_DOUBLING = 80
TICKS = (0.5, 1, 2, 4, 8, 16, 32)


def lead(times: dict[str, float]) -> float:
    return min(time for store, time in times.items() if store not in ("cairn", "floor")) / times["cairn"]


def position(ratio: float) -> float:
    return LABEL_WIDTH + PIXELS_PER_DOUBLING * math.log2(min(max(ratio, TICKS[0]), TICKS[-1]) / TICKS[0])


def text(x: float, y: float, words: str, anchor: str) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def chart(leads: dict[str, float]) -> str:
    width, height = position(TICKS[-1]) + 50, ROW_HEIGHT * (len(leads) + 3)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:.0f} {height}" font-family="sans-serif"',
        f' font-size="12" width="{width:.0f}"><rect width="100%" height="100%" fill="white"/>',
        text(width / 2, ROW_HEIGHT, "How many times as fast as the best of LMDB, RocksDB and SQLite", "middle"),
    ]
    for tick in TICKS:
        parts.append(f'<path d="M{position(tick):.0f} {ROW_HEIGHT + 6}V{height - ROW_HEIGHT}" stroke="#ccc"/>')
        parts.append(text(position(tick), height - 4, f"{tick}x", "middle"))
    for row, (job, ratio) in enumerate(leads.items(), start=2):
        y = row * ROW_HEIGHT
        left, right = sorted((position(1), position(ratio)))
        colour = "#2a6f97" if ratio >= 1 else "#bc4749"
        parts.append(f'<rect x="{left:.0f}" y="{y - 11}" width="{right - left:.0f}" height="13" fill="{colour}"/>')
        parts += [text(LABEL_WIDTH - 8, y, job, "end"), text(right + 4, y, f"{ratio:.1f}", "start")]
    return "\n".join([*parts, "</svg>"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("medians", type=Path)
    table = json.loads(parser.parse_args().medians.read_text())
    print(chart({job: lead(times) for job, times in table.items()}))


if __name__ == "__main__":
    main()
