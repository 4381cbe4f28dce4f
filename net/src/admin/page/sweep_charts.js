// Latency and idle ratio against offered load.
"use strict";

const sweepChartHeight = 290;

function stepsOf(allSeries) {
  return allSeries.flatMap(series => series.steps);
}

function loadAxis(allSeries) {
  const headroom = 1.04;
  const highest = Math.max(...stepsOf(allSeries).map(loadOfStep), 1);
  return linearAxis("offered load, requests a second", headroom * highest, compactNumber);
}

/** A curve has a `name`, a `style` of line, and `valueOf` a step, which is null where there is nothing to draw. */
function addCurve(chart, series, {name, style, valueOf}) {
  const steps = series.steps.filter(step => valueOf(step) !== null);
  const placeOf = step => ({cx: chart.x(loadOfStep(step)), cy: chart.y(valueOf(step))});
  const points = steps.filter(isPaced).map(placeOf).map(({cx, cy}) => `${cx},${cy}`);
  chart.add("polyline", {class: `line ${style}`, points: points.join(" ")}, series.colour);
  const r = style === "solid" ? 3.5 : 2.5;
  for (const step of steps) {
    chart.add("circle", {class: isPaced(step) ? "point" : "point hollow", r, ...placeOf(step)}, series.colour);
  }
  if (style === "solid" && steps.includes(series.knee?.step)) {
    chart.add("circle", {class: "ring", r: 8, ...placeOf(series.knee.step)}, series.colour);
  }
  chart.addKey(series.name ? `${name}, ${series.name}` : name, series.colour, style);
}

function addSeries(chart, allSeries, curves) {
  allSeries.forEach((series, row) => {
    for (const curve of curves) addCurve(chart, series, curve);
    if (series.knee) chart.addMarker(series.knee.load, `knee: ${rate(series.knee.load)}`, series.colour, row);
  });
  if (!stepsOf(allSeries).every(isPaced)) chart.addKey("all it can, at the rate served", "var(--faint)", "hollow");
}

/** `limit` is the p99 to stay under, or null. */
function showLatencyChart(allSeries, limit, period) {
  const curves = [
    {name: "p99", style: "solid", valueOf: step => step.p99Seconds || null},
    {name: "p50", style: "dashed", valueOf: step => step.p50Seconds || null},
  ];
  const measured = stepsOf(allSeries).flatMap(step => [step.p50Seconds, step.p99Seconds]);
  const latencies = [...measured, limit].filter(seconds => seconds > 0);
  const axis = logarithmicAxis("latency, on a log scale", latencies.length > 0 ? latencies : [1], duration);
  const chart = new Chart(byId("latency-chart"), loadAxis(allSeries), axis, sweepChartHeight);
  if (limit !== null) {
    const y = chart.y(limit);
    chart.add("line", {class: "line dotted", x1: chart.left, x2: chart.right, y1: y, y2: y}, "var(--hot)");
    chart.addLabel(`p99 limit: ${duration(limit)}`, chart.left + 6, y - 6, "start", "var(--hot)");
  }
  addSeries(chart, allSeries, curves);
  chart.show("Latency against offered load", period);
}

function showIdleChart(allSeries, period) {
  const steps = stepsOf(allSeries);
  const curves = [{name: "idle", style: "solid", valueOf: step => step.total.idle}];
  if (steps.some(step => step.shards.length > 1)) {
    curves.push({name: "busiest shard", style: "dashed", valueOf: step => mostLoaded(step.shards).idle});
  }
  if (steps.some(step => hasBackground(step.total))) {
    curves.push({name: "room", style: "dotted", valueOf: step => step.total.room});
  }
  const chart = new Chart(byId("idle-chart"), loadAxis(allSeries), ratioAxis("share of the time"), sweepChartHeight);
  addSeries(chart, allSeries, curves);
  chart.show("Idle ratio against offered load", period);
}
