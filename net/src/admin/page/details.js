// The card that says what one shard, or all of them, are busy with.
"use strict";

// How much the tables show: there can be thousands of activities, and a name can be a C++ type that fills the screen.
const briefly = {rows: 6, name: name => shortened(name)};
const atLength = {rows: 100, name: name => name};

const activityColours = new ActivityColours();

function activityTable({activities}, period, extent) {
  if (activities.length === 0) return [caption("Activities", period), paragraph("note", "None were reported.")];
  const rows = activities.slice(0, extent.rows).map(({name, busy}) =>
    ({label: extent.name(name), busy, colour: activityColours.of(name)}));
  const rest = activities.slice(extent.rows);
  if (rest.length > 0) {
    const label = html("i", {}, plural(rest.length, "more activity", "more activities"));
    rows.push({label, busy: sum(rest, activity => activity.busy), colour: "var(--rest)"});
  }
  const columns = [
    nameColumn("activity", row => row.label),
    barColumn(row => row.busy, row => row.colour),
    numberColumn("busy", row => percent(row.busy)),
  ];
  return [caption("Activities", period), table(columns, rows)];
}

function responseCount(route) {
  return sum(Object.values(route.responses), count => count);
}

function hasServerErrors(route) {
  return Object.keys(route.responses).some(status => status >= 500);
}

function statusCounts(route) {
  return Object.entries(route.responses).map(([status, count], index) =>
    [index > 0 && ", ", html("span", {class: status >= 500 ? "bad" : ""}, `${status}:\u00a0${wholeNumber(count)}`)]);
}

/** Routes that fail come first, so that a rare one is not among those left out. */
function routeTable({routes}, seconds, period, extent) {
  if (routes.length === 0) return null;
  const sorted = [...routes].sort((a, b) =>
    hasServerErrors(b) - hasServerErrors(a) || responseCount(b) - responseCount(a));
  const rest = sorted.slice(extent.rows);
  const columns = [
    nameColumn("route", route => extent.name(route.name)),
    numberColumn("rate", route => `${rate(responseCount(route) / seconds)}/s`),
    textColumn("by status", statusCounts),
    numberColumn("rough p50", route => duration(route.p50Seconds)),
    numberColumn("rough p99", route => duration(route.p99Seconds)),
  ];
  return [
    caption("Responses", period),
    table(columns, sorted.slice(0, extent.rows)),
    rest.length > 0 && paragraph("note",
      `And ${plural(rest.length, "more route")}, with ${plural(sum(rest, responseCount), "response")}.`),
  ];
}

function groupTable({groups}, period, extent) {
  if (groups.length <= 1) return null; // "main" alone would only repeat the busy ratio.
  const sorted = [...groups].sort((a, b) => b.busy - a.busy);
  const rest = sorted.slice(extent.rows);
  const columns = [
    nameColumn("group", group => extent.name(group.name)),
    numberColumn("shares", group => wholeNumber(group.shares)),
    numberColumn("busy", group => percent(group.busy)),
    numberColumn("p99 delay", group => duration(group.delayP99Seconds)),
  ];
  return [
    caption("Scheduling groups", period),
    table(columns, sorted.slice(0, extent.rows)),
    rest.length > 0 &&
      paragraph("note", `And ${plural(rest.length, "more group")}, ${percent(sum(rest, group => group.busy))} busy.`),
  ];
}

function countList(figures, seconds, period) {
  const perSecond = count => `${rate(count / seconds)} a second`;
  const {running, runnable, waiting} = figures.fibers;
  const counts = [
    ["refused", plural(figures.requestsShed, "request")],
    ["moved away", plural(figures.connectionsMoved, "connection")],
    ["switches", perSecond(figures.switches)],
    ["messages in", perSecond(figures.messagesIn)],
    ["messages out", perSecond(figures.messagesOut)],
    ["wake-ups", perSecond(figures.wakeups)],
  ];
  if (figures.fileOperations > 0) {
    counts.push(["file calls", perSecond(figures.fileOperations)]);
    counts.push(["file calls' p99", duration(figures.fileLatencyP99Seconds)]);
  }
  const gauges = [
    plural(figures.connections, "connection"),
    plural(running + runnable + waiting, "fiber"),
    `${wholeNumber(figures.runQueue)} in the run queue`,
  ];
  return [caption("Counts", period), figureList(counts), paragraph("", `At the end of that: ${gauges.join(", ")}.`)];
}

function shardSummary(shard, {period, past}, extent) {
  const place = shard.cpu === null ? "Not pinned." : `On CPU ${shard.cpu}, node ${shard.node}.`;
  const running = shard.runningActivity ?? shard.running;
  return [
    shard.isHot && paragraph("answer bad", heatInWords(shard, past) ?? "Hot."),
    paragraph("", place, running ? ` When last asked, it was running ${extent.name(running)}.` : null),
    caption("Its time", period),
    stateFigures(shard),
  ];
}

function showDetails(scene, shard, extent) {
  const {stats, period, past} = scene;
  const figures = figuresOf(stats, shard);
  const isOneShard = shard !== null;
  const names = past
    ? largestActivities(past, shard)
    : figures.activities.slice(0, seriesColours.length).map(activity => activity.name);
  activityColours.assign(names);

  show(byId("details-title"), isOneShard ? `What is shard ${shard} busy with?` : "What are the shards busy with?");
  byId("all-shards").hidden = !isOneShard;
  show(byId("details-answer"), isOneShard && shardSummary(figures, scene, extent));
  show(byId("activities"), activityTable(figures, period, extent));
  show(byId("routes"), routeTable(figures, stats.seconds, period, extent));
  show(byId("groups"), groupTable(figures, period, extent));
  show(byId("counts"), countList(figures, stats.seconds, period));

  const activityChart = byId("activity-chart");
  activityChart.hidden = !past || names.length === 0;
  if (!activityChart.hidden) showActivityChart(activityChart, past, shard, names, activityColours);
  const shardChart = byId("shard-chart");
  shardChart.hidden = !past || !isOneShard;
  if (!shardChart.hidden) showStateChart(shardChart, past, shard);
}
