// The list of fibers, grouped by activity and by what they wait for. Listing wakes the shards, so it is never periodic.
"use strict";

function waitInWords({state, waitingFor}) {
  return state === "waiting" ? waitingFor ?? "a wake-up" : "its turn to run";
}

/** Rows of fibers that are alike, the largest first. */
function groupFibers(shards) {
  const rows = new Map();
  for (const {shard, fibers} of shards) {
    for (const fiber of fibers) {
      const alike = {activity: fiber.activity ?? fiber.name, wait: waitInWords(fiber), group: fiber.group};
      const key = JSON.stringify(alike);
      if (!rows.has(key)) rows.set(key, {...alike, count: 0, shards: new Set(), names: new Set()});
      const row = rows.get(key);
      row.count += 1;
      row.shards.add(shard);
      row.names.add(fiber.name);
    }
  }
  return [...rows.values()].sort((a, b) => b.count - a.count);
}

function stuckNotice({shard, running, runningActivity, runningGroup}, extent) {
  const clauses = presentChildren([
    `Shard ${shard} is stuck, and did not list its fibers`,
    running ? `it is running ${extent.name(running)}` : null,
    runningActivity && runningActivity !== running ? `its activity is ${extent.name(runningActivity)}` : null,
    runningGroup ? `its group is ${extent.name(runningGroup)}` : null,
  ]);
  return paragraph("notice bad", `${clauses.join("; ")}.`);
}

function fiberTable(shards, time, extent) {
  const mostRows = 10 * extent.rows;
  const rows = groupFibers(shards);
  const rest = rows.slice(mostRows);
  const listed = sum(rows, row => row.count);
  const unlisted = sum(shards.filter(shard => !shard.stuck), shard => shard.count) - listed;
  const columns = [
    nameColumn("activity", row => extent.name(row.activity)),
    numberColumn("fibers", row => wholeNumber(row.count)),
    textColumn("waiting for", row => row.wait),
    nameColumn("named", ({names}) => names.size === 1 ? extent.name([...names][0]) : plural(names.size, "name")),
    nameColumn("group", row => extent.name(row.group)),
    textColumn("on shard", row => ranges(row.shards)),
  ];
  return [
    shards.filter(shard => shard.stuck).map(shard => stuckNotice(shard, extent)),
    caption(plural(listed, "fiber"), `at ${clockTime(time)}`),
    rows.length > 0 && table(columns, rows.slice(0, mostRows)),
    rest.length > 0 && paragraph("note", `And ${plural(sum(rest, row => row.count), "fiber")} in smaller rows.`),
    unlisted > 0 && paragraph("note", `${plural(unlisted, "more fiber was", "more fibers were")} not listed.`),
  ];
}

class FiberList {
  #overview;
  #listing = null;
  #whyNoListing = "";
  #generation = 0; // An answer is dropped if the list was forgotten while it was on its way.

  /** The list follows the reader's choices in `overview`. */
  constructor(overview) {
    this.#overview = overview;
    byId("fibers").hidden = false;
    byId("fibers").addEventListener("toggle", () => this.refresh());
    byId("refresh-fibers").addEventListener("click", () => this.refresh());
    addEventListener("hashchange", () => this.#followAddress());
    this.#followAddress();
  }

  async refresh() {
    if (!byId("fibers").open) {
      this.#forget("Asking the shards.");
      return;
    }
    const generation = this.#generation;
    const answer = await fetchJson("fibers");
    if (generation !== this.#generation) return;
    this.#listing = answer && {shards: answer.shards, time: now()};
    this.#whyNoListing = "No list: the server did not answer.";
    this.draw();
  }

  /** The server may be gone, and its fibers with it. */
  markLost() {
    this.#forget("No list: the server did not answer.");
  }

  draw() {
    const {shard, extent} = this.#overview;
    show(byId("fibers-title"), shard === null ? "Fibers" : `Fibers of shard ${shard}`);
    if (!this.#listing) {
      show(byId("fiber-list"), paragraph("", this.#whyNoListing));
      return;
    }
    const shards = this.#listing.shards.filter(each => shard === null || each.shard === shard);
    show(byId("fiber-list"), fiberTable(shards, this.#listing.time, extent));
  }

  #forget(reason) {
    this.#generation += 1;
    this.#listing = null;
    this.#whyNoListing = reason;
    this.draw();
  }

  #followAddress() {
    if (location.hash === "#fibers") byId("fibers").open = true;
  }
}
