// Numbers, times and names as people read them. Times are in seconds, and ratios from 0 to 1.
"use strict";

const wholeNumber = new Intl.NumberFormat("en", {maximumFractionDigits: 0}).format;
const threeDigits = new Intl.NumberFormat("en", {maximumSignificantDigits: 3}).format;
const compactNumber = new Intl.NumberFormat("en", {notation: "compact", maximumSignificantDigits: 3}).format;

function percent(ratio, digits = 1) {
  return `${(100 * Math.max(ratio, 0)).toFixed(digits)}%`;
}

function plural(count, one, many = `${one}s`) {
  return `${wholeNumber(count)} ${count === 1 ? one : many}`;
}

function rate(perSecond) {
  return perSecond < 100 ? threeDigits(perSecond) : wholeNumber(perSecond);
}

/** A latency or a window, to three digits. Null is a latency that could not be measured. */
function duration(seconds) {
  if (seconds === null) return "none";
  if (seconds === 0) return "0 s";
  const rounded = Number(seconds.toPrecision(3));
  if (rounded < 1e-3) return `${threeDigits(rounded * 1e6)} µs`;
  if (rounded < 1) return `${threeDigits(rounded * 1e3)} ms`;
  return `${threeDigits(rounded)} s`;
}

/** How long something has lasted, in whole units. */
function age(seconds) {
  if (seconds < 120) return `${Math.round(seconds)} s`;
  if (seconds < 2 * 3600) return `${Math.floor(seconds / 60)} min`;
  if (seconds < 2 * 86400) return `${Math.floor(seconds / 3600)} h`;
  return plural(Math.floor(seconds / 86400), "day");
}

function clockTime(secondsSinceEpoch) {
  return new Date(1000 * secondsSinceEpoch).toLocaleTimeString("en-GB");
}

/** Cuts the middle out of a long name. Those of C++ types tend to differ at their ends. */
function shortened(name, most = 60) {
  const letters = [...name];
  if (letters.length <= most) return name;
  return `${letters.slice(0, most / 2).join("")}…${letters.slice(1 - most / 2).join("")}`;
}

/** Rising whole numbers, as in "0–3, 7". */
function ranges(numbers) {
  const runs = [];
  for (const number of numbers) {
    if (runs.at(-1)?.last === number - 1) {
      runs.at(-1).last = number;
    } else {
      runs.push({first: number, last: number});
    }
  }
  return runs.map(({first, last}) => first === last ? `${first}` : `${first}–${last}`).join(", ");
}

function sum(items, valueOf) {
  return items.reduce((total, item) => total + valueOf(item), 0);
}
