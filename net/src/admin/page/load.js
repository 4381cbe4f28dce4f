// What "room" and "hot" mean.
//
// A background group fills a shard to 100%, yet gives way when requests come, down to what its shares entitle it to. So
// a shard's load is its busy time less the background work that would give way, and its room is the rest.
"use strict";

const hotLoad = 0.8;
const cooledLoad = 0.7; // A hot shard stays hot down to this, so that one near the line keeps its "since".
const visibleRatio = 0.005; // Less than this rounds to 0%.

function mainShares(figures) {
  return figures.groups.find(group => group.name === "main")?.shares ?? 0;
}

/** The groups that had work, and have fewer shares than "main". */
function backgroundGroups(figures) {
  const shares = mainShares(figures);
  return figures.groups.filter(group => group.busy > 0 && group.shares < shares);
}

/** The part of a shard's time that background groups had beyond their shares. */
function yieldingRatio(shard) {
  // `pinwheel sweep` knows which work was there without requests, and gives the load that its verdict speaks of.
  if ("load" in shard) return Math.max(shard.busy - shard.load, 0);
  const groups = backgroundGroups(shard);
  if (groups.length === 0) return 0;
  const shares = sum(groups, group => group.shares);
  const entitlement = shares / (shares + mainShares(shard));
  return Math.max(sum(groups, group => group.busy) - entitlement, 0);
}

function completeFigures(figures, yielding) {
  const load = Math.max(figures.busy - yielding, 0);
  return {activities: [], routes: [], ...figures, yielding, load, room: 1 - load, isHot: load >= hotLoad};
}

/** A report in the shape of /stats, with `yielding`, `load`, `room` and `isHot`, and with no list missing. */
function withLoads(report) {
  const shards = report.shards.map(shard => completeFigures(shard, yieldingRatio(shard)));
  const yielding = sum(shards, shard => shard.yielding) / shards.length;
  return {...report, shards, total: completeFigures(report.total, yielding)};
}

function hasBackground(figures) {
  return figures.yielding >= visibleRatio;
}

function mostLoaded(shards) {
  return shards.reduce((most, shard) => shard.load > most.load ? shard : most);
}

function hotShards(stats) {
  return stats.shards.filter(shard => shard.isHot);
}

/** The figures of one shard, or of all if `shard` is null. It suits a report and a sample alike. */
function figuresOf(stats, shard) {
  return shard === null ? stats.total : stats.shards[shard];
}
