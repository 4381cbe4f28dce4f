// Charts over time: of a shard's states, of its activities, and of the busiest shard against the mean.
//
// They draw a `past`, which has:
//   timeline   the samples
//   from       the earliest time to draw
//   axis       the axis of time, which `period` puts in words
//   blanks     why some times have no samples, each with `from`, `to`, `label` and `isOutage`
//   restarts   times
//   since(t)   a time in words, to follow "since"
"use strict";

const timeChartHeight = 190;

/** What `pick` takes from each sample, as runs with no gap inside. */
function unbrokenRuns(past, pick) {
  const runs = [];
  for (const sample of past.timeline.samples) {
    const figures = pick(sample);
    if (!figures || sample.to <= past.from) continue;
    if (runs.at(-1)?.at(-1).to !== sample.from) runs.push([]);
    runs.at(-1).push({from: sample.from, to: sample.to, figures});
  }
  return runs;
}

function runsOfShard(past, shard) {
  return unbrokenRuns(past, sample => figuresOf(sample, shard));
}

/** A sample is a mean over its time, so it is drawn level. */
function stepPoints(chart, run, valueOf) {
  return run.flatMap(({from, to, figures}) => {
    const y = chart.y(valueOf(figures));
    return [`${chart.x(from)},${y}`, `${chart.x(to)},${y}`];
  });
}

function addLine(chart, runs, {name, colour, ratioOf}) {
  const lines = runs.map(run => `M${stepPoints(chart, run, ratioOf).join(" ")}`);
  chart.add("path", {class: "line", d: lines.join("")}, colour);
  chart.addKey(name, colour, "solid");
}

/** Each layer has a `name`, a `colour`, and `ratioOf` some figures. The first is at the bottom. */
function addStack(chart, runs, layers) {
  const heightOf = count => figures => sum(layers.slice(0, count), layer => layer.ratioOf(figures));
  layers.forEach(({name, colour}, index) => {
    const outlines = runs.map(run => {
      const upper = stepPoints(chart, run, heightOf(index + 1));
      const lower = stepPoints(chart, run, heightOf(index)).reverse();
      return `M${upper.join(" ")} ${lower.join(" ")}Z`;
    });
    chart.add("path", {d: outlines.join(""), fill: "currentColor"}, colour);
    chart.addKey(name, colour, "area");
  });
}

function addBlanks(chart, past) {
  const pixelsForALetter = 7;
  for (const {from, to, label, isOutage} of past.blanks) {
    const x = chart.x(from);
    const width = chart.x(to) - x;
    if (width <= 0) continue;
    if (isOutage) chart.add("rect", {class: "outage", x, width, y: chart.bottom - 1, height: 3});
    if (width < pixelsForALetter * label.length) continue;
    const colour = isOutage ? "var(--hot)" : "var(--faint)";
    chart.addLabel(label, x + width / 2, (chart.top + chart.bottom) / 2 + 4, "middle", colour);
  }
  for (const time of past.restarts.filter(each => each > past.from)) chart.addMarker(time, "restart", "var(--ink)");
}

function showStateChart(figure, past, shard) {
  const chart = new Chart(figure, past.axis, ratioAxis("share of the time"), timeChartHeight);
  const runs = runsOfShard(past, shard);
  const showsBackground = runs.flat().some(({figures}) => hasBackground(figures));
  const layer = (name, key, colour) => ({name, colour, ratioOf: figures => figures[key]});
  const busyLayers = showsBackground
    ? [layer("load", "load", "var(--busy)"), layer("background that would give way", "yielding", "var(--yielding)")]
    : [layer("busy", "busy", "var(--busy)")];
  addBlanks(chart, past);
  addStack(chart, runs, [...busyLayers, layer("spin", "spin", "var(--spin)"), layer("sleep", "sleep", "var(--sleep)")]);

  if (runs.flat().some(({figures}) => figures.steal >= visibleRatio)) {
    addLine(chart, runs, layer("steal", "steal", "var(--ink)"));
  }
  const heat = past.timeline.heatOf(shard);
  if (heat?.isExact && heat.since > past.from) chart.addMarker(heat.since, "became hot", "var(--hot)", 1);
  chart.show(shard === null ? "All shards" : `Shard ${shard}`, past.period);
}

function showBalanceChart(figure, past) {
  const chart = new Chart(figure, past.axis, ratioAxis("load, as a share of the time"), timeChartHeight);
  const busiest = unbrokenRuns(past, sample => mostLoaded(sample.shards));
  const ratioOf = figures => figures.load;
  const y = chart.y(hotLoad);
  addBlanks(chart, past);
  addLine(chart, runsOfShard(past, null), {name: "mean", colour: "var(--busy)", ratioOf});
  addLine(chart, busiest, {name: "busiest at the time", colour: "var(--ink)", ratioOf});
  chart.add("line", {class: "line dotted", x1: chart.left, x2: chart.right, y1: y, y2: y}, "var(--hot)");
  chart.addKey("hot", "var(--hot)", "dotted");
  chart.show("The busiest shard and the mean", past.period);
}

/** Gives the largest activities a colour each, which one keeps for as long as it is among them. */
class ActivityColours {
  #colours = new Map();

  assign(names) {
    const kept = new Map([...this.#colours].filter(([name]) => names.includes(name)));
    const free = seriesColours.filter(colour => ![...kept.values()].includes(colour));
    this.#colours = new Map(names.map(name => [name, kept.get(name) ?? free.shift()]));
  }

  of(name) {
    return this.#colours.get(name) ?? "var(--rest)";
  }
}

/** The names of the activities that took the most time in the chart, as many as there are colours. */
function largestActivities(past, shard) {
  const seconds = new Map();
  for (const {from, to, figures} of runsOfShard(past, shard).flat()) {
    for (const {name, busy} of figures.activities) seconds.set(name, (seconds.get(name) ?? 0) + busy * (to - from));
  }
  return [...seconds.keys()].sort((a, b) => seconds.get(b) - seconds.get(a)).slice(0, seriesColours.length);
}

function showActivityChart(figure, past, shard, names, colours) {
  const runs = runsOfShard(past, shard);
  const peak = Math.max(...runs.flat().map(({figures}) => figures.busy));
  const limit = [0.01, 0.05, 0.1, 0.25, 0.5].find(each => each >= peak) ?? 1;
  const chart = new Chart(figure, past.axis, ratioAxis("share of the time", limit), timeChartHeight);
  const layers = names.map(name => ({
    name: shortened(name, 36),
    colour: colours.of(name),
    ratioOf: figures => figures.activities.find(activity => activity.name === name)?.busy ?? 0,
  }));
  const restOf = figures => Math.max(figures.busy - sum(layers, layer => layer.ratioOf(figures)), 0);
  addBlanks(chart, past);
  addStack(chart, runs, [...layers, {name: "the rest", colour: "var(--rest)", ratioOf: restOf}]);
  chart.show("Activities over time", past.period);
}
