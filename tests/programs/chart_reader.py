"""Reads the admin page's charts as a person does: places by the labels of the axes, and colours by the legend."""

import math
import re

UNITS = {"": 1, "%": 0.01, "K": 1e3, "M": 1e6, "s": 1, "ms": 1e-3, "µs": 1e-6}
TICK = re.compile(r"([\d.,]+) ?(%|K|M|s|ms|µs|)")

# One script reads all of a chart, so that no redraw can come between the parts.
READ = """(selector, height) => {
    const figure = document.querySelector(selector);
    figure.scrollIntoView({block: "center"});
    const middleOf = element => {
        const box = element.getBoundingClientRect();
        return {x: box.x + box.width / 2, y: box.y + box.height / 2};
    };
    const all = tag => [...figure.querySelectorAll(tag)];
    const legend = all("li").map(key => [getComputedStyle(key.firstChild).color, key.innerText]);
    const keysOf = colour => legend.filter(([each]) => each === colour).map(([, name]) => name);
    const texts = all("svg text").map(text => ({text: text.textContent, ...middleOf(text)}));
    const box = figure.querySelector("svg").getBoundingClientRect();
    const [bottom, top] = ["0%", "100%"].map(label => texts.find(({text}) => text === label)?.y);
    const paint = [];
    for (let x = Math.ceil(box.left); top !== undefined && x < box.right; ++x) {
        const shapes = document.elementsFromPoint(x, bottom + height * (top - bottom));
        paint.push([x, shapes.flatMap(shape => keysOf(getComputedStyle(shape).fill))[0] ?? null]);
    }
    return {
        texts,
        paint,
        points: all("circle").map(dot => ({keys: keysOf(getComputedStyle(dot).stroke), ...middleOf(dot)})),
        lines: all("line").map(middleOf),
    };
}"""


class Axis:
    """Turns pixels into values, from the two ticks at the ends."""

    def __init__(self, ticks, is_logarithmic=False):
        assert len(ticks) >= 2, f"an axis has the ticks {ticks}"
        self.is_logarithmic = is_logarithmic
        self.ends = [(pixel, math.log(value) if is_logarithmic else value) for pixel, value in (min(ticks), max(ticks))]

    def value_at(self, pixel):
        (first_pixel, first), (last_pixel, last) = self.ends
        value = first + (last - first) * (pixel - first_pixel) / (last_pixel - first_pixel)
        return math.exp(value) if self.is_logarithmic else value


class ChartReader:
    """A chart at one moment. `stretches` is read along the line at `height`, a ratio."""

    def __init__(self, tab, selector, height=0.5):
        self.seen = tab.run(READ, selector, height)
        self.words = [each["text"] for each in self.seen["texts"]]
        ticks = []
        for each in self.seen["texts"]:
            if match := TICK.fullmatch(each["text"]):
                ticks.append({**each, "value": float(match[1].replace(",", "")) * UNITS[match[2]]})
        lowest_row = max(tick["y"] for tick in ticks) - 1
        self.x = Axis([(tick["x"], tick["value"]) for tick in ticks if tick["y"] >= lowest_row])
        is_logarithmic = any("log scale" in words for words in self.words)
        self.y = Axis([(tick["y"], tick["value"]) for tick in ticks if tick["y"] < lowest_row], is_logarithmic)

    def stretches(self):
        """From left to right, the legend's name for each stretch of one colour, or None, with its values of x."""
        found = []
        for pixel, name in self.seen["paint"]:
            if not found or found[-1][0] != name:
                found.append([name, self.x.value_at(pixel), None])
            found[-1][2] = self.x.value_at(pixel)
        return found

    def has_point(self, key, x, y):
        """Whether there is a point at those values, in the colour that the legend has for `key`."""
        return any(key in point["keys"] and self.is_near(point, x, y) for point in self.seen["points"])

    def has_line(self, x=None, y=None):
        return any(self.is_near(line, x, y) for line in self.seen["lines"])

    def is_near(self, place, x, y):
        def is_within_two_pixels(axis, pixel, value):
            low, high = sorted(axis.value_at(pixel + error) for error in (-2, 2))
            return value is None or low <= value <= high

        return is_within_two_pixels(self.x, place["x"], x) and is_within_two_pixels(self.y, place["y"], y)
