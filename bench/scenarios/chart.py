"""The comparison as a picture."""

from html import escape
from pathlib import Path

import click
import msgspec

from bench.scenarios.compare import TITLE

WIDTH, LABELS, BARS, HEAD, ROW = 720, 250, 265, 58, 28
# It has a background of its own, because a page's theme need not be the system's.
STYLE = """\
text { font: 13px system-ui, sans-serif; fill: #1f2328 }
.page { fill: #fff; stroke: #d1d9e0 } .bar { fill: #2f81f7 } .quiet { fill: #59636e } .strong { font-weight: 600 }
line { stroke: #1f2328 }
@media (prefers-color-scheme: dark) {
  text { fill: #f0f6fc } .page { fill: #0d1117; stroke: #3d444d } .quiet { fill: #9198a1 } line { stroke: #f0f6fc }
}"""


class Bar(msgspec.Struct):
    measure: str
    unit: str
    baseline: float | None
    rankcast: float | None
    gain: float | None = msgspec.field(name="times less")


@click.command(context_settings={"show_default": True})
@click.argument("figures", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--output", type=click.Path(dir_okay=False, path_type=Path), default="docs/images/performance.svg")
def chart(figures: Path, output: Path) -> None:
    """Draw the ratios in FIGURES, a file from `compare --json`."""
    try:
        lines = msgspec.convert(msgspec.json.decode(figures.read_bytes())["tables"][TITLE], list[Bar])
    except (msgspec.DecodeError, KeyError, TypeError):
        raise click.UsageError(f"{figures} is not from `compare --json`") from None
    if not (bars := [(line, line.gain) for line in lines if line.gain]):
        raise click.UsageError(f"{figures} has no ratios: run `compare` with Rankcast and the baseline")
    output.write_text(_drawing(bars), encoding="utf-8")


def _drawing(bars: list[tuple[Bar, float]]) -> str:
    """One ratio may dwarf the others, so a bar far past the runner-up is cut short, with an arrowhead."""
    gains = sorted(gain for _, gain in bars)
    longest = max(min(gains[-1], 1.25 * gains[-2:][0]), 1)
    bottom, even = HEAD + ROW * len(bars), LABELS + BARS / longest
    parts = [
        f'<rect class="page" x=".5" y=".5" width="{WIDTH - 1}" height="{bottom + 31}" rx="6"/>',
        '<text class="strong" x="16" y="26">How many times less than the usual build (longer is better)</text>',
        f'<text class="quiet" x="{WIDTH - 16}" y="{HEAD - 8}" text-anchor="end">usual → Rankcast</text>',
    ]
    for number, (bar, gain) in enumerate(bars):
        top, length = HEAD + ROW * number, BARS * min(gain / longest, 1)
        tip, text_y = 9 if gain > longest else 0, top + 17
        change = f"{_short(bar.baseline)} → {_short(bar.rankcast)} {bar.unit}"
        parts += [
            f'<text x="16" y="{text_y}">{escape(bar.measure)}</text>',
            f'<path class="bar" d="M{LABELS} {top + 3}h{length:.0f}l{tip} 9l-{tip} 9H{LABELS}z"/>',
            f'<text class="strong" x="{max(LABELS + length + tip, even) + 6:.0f}" y="{text_y}">{gain:.1f}&#215;</text>',
            f'<text class="quiet" x="{WIDTH - 16}" y="{text_y}" text-anchor="end">{escape(change)}</text>',
        ]
    parts += [
        f'<line x1="{even:.0f}" x2="{even:.0f}" y1="{HEAD - 2}" y2="{bottom + 2}" stroke-dasharray="3 3"/>',
        f'<text class="quiet" x="{even:.0f}" y="{bottom + 18}" text-anchor="middle">the usual build</text>',
    ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" viewBox="0 0 {WIDTH} {bottom + 32}" role="img">\n'
        f"<title>Rankcast's costs beside the usual build's</title>\n<style>\n{STYLE}\n</style>\n"
        + "\n".join(parts)
        + "\n</svg>\n"
    )


def _short(value: float | None) -> str:
    return f"{value:.1f}" if value and value < 100 else f"{value:,.0f}"
