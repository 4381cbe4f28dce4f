// The past: what the charts draw, and since when each shard has been hot.
//
// A sample covers only time that was measured, from its `from` to its `to`. Time that no sample covers stays blank.
"use strict";

class Timeline {
  static #activitiesKept = 8;

  samples = [];
  #heat = new Map(); // For each hot shard: `since`, and `isExact` if it was seen to be cool just before.

  /** Adds a report of `withLoads`. */
  add(stats, from, to) {
    const isContinuous = this.samples.at(-1)?.to === from;
    const heat = new Map();
    for (const {shard, load} of stats.shards) {
      const earlier = this.#heat.get(shard);
      if (earlier && load >= cooledLoad) {
        heat.set(shard, earlier);
      } else if (load >= hotLoad) {
        heat.set(shard, {since: from, isExact: isContinuous});
      }
    }
    this.#heat = heat;
    this.samples.push({from, to, total: Timeline.#charted(stats.total), shards: stats.shards.map(Timeline.#charted)});
  }

  heatOf(shard) {
    return this.#heat.get(shard) ?? null;
  }

  /** Nothing is known of a shard through an outage, so it cannot be said to have stayed hot. */
  forgetHeat() {
    this.#heat.clear();
  }

  forgetBefore(time) {
    this.samples = this.samples.filter(sample => sample.to > time);
  }

  static #charted({busy, load, yielding, spin, sleep, steal, activities}) {
    return {busy, load, yielding, spin, sleep, steal, activities: activities.slice(0, Timeline.#activitiesKept)};
  }
}
