// The frame that every chart has: a title with the time it covers, two axes with units, and a legend.
//
// An axis has a `title`, `share(value)`, which is from 0 to 1 along it, and `ticks(most)`, each a `value` and `label`.
"use strict";

const seriesColours = [0, 1, 2, 3, 4, 5].map(index => `var(--series-${index})`);

/** Multiples of a round step, from 0 to `limit`. */
function roundValues(limit, most) {
  const power = 10 ** Math.floor(Math.log10(limit / most));
  const step = [1, 2, 5, 10].map(factor => factor * power).find(each => limit / each <= most);
  const roundingError = 1e-9;
  return Array.from({length: Math.floor(limit / step + roundingError) + 1}, (_, index) => index * step);
}

function linearAxis(title, limit, labelOf) {
  return {
    title,
    share: value => value / limit,
    ticks: most => roundValues(limit, most).map(value => ({value, label: labelOf(value)})),
  };
}

function ratioAxis(title, limit = 1) {
  return linearAxis(title, limit, ratio => `${threeDigits(100 * ratio)}%`);
}

/** Spans the whole powers of ten around `values`, which are above 0. */
function logarithmicAxis(title, values, labelOf) {
  const low = Math.floor(Math.log10(Math.min(...values)));
  const high = Math.floor(Math.log10(Math.max(...values))) + 1;
  const powers = Array.from({length: high - low + 1}, (_, index) => 10 ** (low + index));
  return {
    title,
    share: value => (Math.log10(value) - low) / (high - low),
    ticks: () => powers.map(value => ({value, label: labelOf(value)})),
  };
}

/** Draws in pixels, at the width of its figure, so that text has one size on every screen. */
class Chart {
  static #margin = {left: 54, right: 18, top: 24, bottom: 36};

  #figure;
  #axes;
  #width;
  #height;
  #shapes = [];
  #labels = [];
  #keys = [];

  constructor(figure, xAxis, yAxis, height) {
    this.#figure = figure;
    this.#axes = {x: xAxis, y: yAxis};
    this.#width = Math.max(figure.clientWidth, 200);
    this.#height = height;
    this.left = Chart.#margin.left;
    this.right = this.#width - Chart.#margin.right;
    this.top = Chart.#margin.top;
    this.bottom = height - Chart.#margin.bottom;
  }

  /** A value beyond an axis is drawn at its end. */
  x(value) {
    return Chart.#between(this.left, this.right, this.#axes.x.share(value));
  }

  y(value) {
    return Chart.#between(this.bottom, this.top, this.#axes.y.share(value));
  }

  add(tag, attributes, colour = "inherit") {
    this.#shapes.push(svg(tag, {...attributes, style: `color: ${colour}`}));
  }

  addLabel(text, x, y, anchor, colour) {
    this.#labels.push(svg("text", {class: "label", x, y, "text-anchor": anchor, style: `color: ${colour}`}, text));
  }

  /** An upright line. Its label is on the side with more space, and on its own `row` if there are several. */
  addMarker(value, text, colour, row = 0) {
    const x = this.x(value);
    const isOnTheRight = x > (this.left + this.right) / 2;
    this.add("line", {class: "marker", x1: x, x2: x, y1: this.top, y2: this.bottom}, colour);
    this.addLabel(text, isOnTheRight ? x - 5 : x + 5, this.top + 12 + 14 * row, isOnTheRight ? "end" : "start", colour);
  }

  /** `style` is "area", "solid", "dashed", "dotted" or "hollow". */
  addKey(text, colour, style) {
    this.#keys.push(html("li", {}, html("span", {class: `swatch ${style}`, style: `color: ${colour}`}), text));
  }

  show(title, period) {
    const attributes = {width: this.#width, height: this.#height, role: "img", "aria-label": `${title}, ${period}`};
    show(this.#figure,
      html("figcaption", {}, caption(title, period)),
      svg("svg", attributes, svg("g", {}, this.#shapes), this.#xAxis(), this.#yAxis(), svg("g", {}, this.#labels)),
      html("ul", {class: "legend"}, this.#keys));
  }

  #xAxis() {
    const pixelsForATick = 60;
    const ticks = this.#axes.x.ticks((this.right - this.left) / pixelsForATick).map(({value, label}) => [
      svg("path", {class: "axis", d: `M${this.x(value)},${this.bottom}v4`}),
      svg("text", {x: this.x(value), y: this.bottom + 16, "text-anchor": "middle"}, label),
    ]);
    const titlePlace = {x: (this.left + this.right) / 2, y: this.bottom + 31, "text-anchor": "middle"};
    return svg("g", {},
      svg("path", {class: "axis", d: `M${this.left},${this.top}V${this.bottom}H${this.right}`}),
      svg("text", titlePlace, this.#axes.x.title),
      ticks);
  }

  #yAxis() {
    const pixelsForATick = 22;
    const ticks = this.#axes.y.ticks((this.bottom - this.top) / pixelsForATick).map(({value, label}) => [
      svg("path", {class: "grid", d: `M${this.left},${this.y(value)}H${this.right}`}),
      svg("text", {x: this.left - 6, y: this.y(value), "text-anchor": "end", "dominant-baseline": "central"}, label),
    ]);
    return svg("g", {}, svg("text", {x: 0, y: 11}, this.#axes.y.title), ticks);
  }

  static #between(start, end, share) {
    const clamped = Math.min(Math.max(share, 0), 1);
    return Math.round(10 * (start + clamped * (end - start))) / 10;
  }
}
