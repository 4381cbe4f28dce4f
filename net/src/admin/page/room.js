// The card that answers "Is there room?".
"use strict";

const notableSteal = 0.1;

function roomAnswer(stats) {
  const fullLoad = 0.95;
  const {total} = stats;
  const hot = hotShards(stats);
  const room = `${percent(total.room, 0)} room`;
  if (total.load >= fullLoad) return paragraph("answer bad", `No: ${room}`);
  if (total.isHot) return paragraph("answer warning", `Little: ${room}`);
  if (hot.length === 0 && total.steal >= notableSteal) return paragraph("answer warning", `Perhaps: ${room}`);
  if (hot.length === 0) return paragraph("answer good", `Yes: ${room}`);
  const where = hot.length === 1 ? `shard ${hot[0].shard}` : plural(hot.length, "shard");
  return paragraph("answer warning", `Not on ${where}, but ${room} in all`);
}

/** What the answer alone would hide. */
function roomRemarks({total, nodes}, period) {
  const remarks = [];
  if (hasBackground(total)) {
    remarks.push(paragraph("", `${percent(total.idle, 0)} is idle, and ${percent(total.yielding, 0)} is background ` +
      "work that would give way to requests."));
  }
  if (total.requestsShed > 0) {
    remarks.push(paragraph("bad", `${plural(total.requestsShed, "request was", "requests were")} refused ${period}.`));
  }
  if (total.steal >= notableSteal) {
    remarks.push(paragraph("warning",
      `Shards waited for a CPU ${percent(total.steal, 0)} of the time, so there may be less room than this.`));
  }
  if (nodes.length > 1) {
    remarks.push(paragraph("", nodes.map(({node, busy}) => `Node ${node} is ${percent(busy, 0)} busy.`).join(" ")));
  }
  return remarks;
}

function stateFigures(figures) {
  return figureList(["busy", "idle", "spin", "sleep", "steal"].map(key => [key, percent(figures[key])]), "short");
}

function showRoom({stats, period, past}) {
  const {total} = stats;
  show(byId("room-answer"),
    roomAnswer(stats),
    roomRemarks(stats, period),
    caption(stats.shards.length === 1 ? "The one shard" : `The mean of ${stats.shards.length} shards`, period),
    stateFigures(total),
    hasBackground(total) && groupTable(total, period, briefly));
  if (past) showStateChart(byId("room-chart"), past, null);
}
