// The card that answers "Which core is hot?", with a tile for each shard.
"use strict";

/** With background work, the busy ratio and the load differ, and the load is the one that matters. */
function loadInWords(shard) {
  return `${percent(shard.load, 0)} ${hasBackground(shard) ? "loaded" : "busy"}`;
}

function heatInWords(shard, past) {
  const heat = past?.timeline.heatOf(shard.shard);
  if (!shard.isHot || !heat) return null;
  return `Hot since ${heat.isExact ? "" : "at least "}${past.since(heat.since)}.`;
}

function shardsAnswer({stats, period, past}) {
  const hot = hotShards(stats);
  const busiest = mostLoaded(hot.length > 0 ? hot : stats.shards);
  const [largest] = busiest.activities;
  let answer = paragraph("answer good", "No shard is hot");
  if (hot.length === 1) answer = paragraph("answer bad", `Shard ${busiest.shard} is hot`);
  if (hot.length > 1) answer = paragraph("answer bad", `${hot.length} of ${stats.shards.length} shards are hot`);

  const subject = hot.length === 1 ? "It" : `The busiest, shard ${busiest.shard},`;
  const sentences = presentChildren([
    `${subject} was ${loadInWords(busiest)} ${period}.`,
    largest ? `Its largest activity is ${shortened(largest.name)}, at ${percent(largest.busy, 0)}.` : null,
    heatInWords(busiest, past),
  ]);
  return [answer, paragraph("steady", sentences.join(" "))];
}

function shardTile(shard, {isSmall, isSelected, isTabStop}) {
  const attributes = {
    class: shard.isHot ? "tile hot" : "tile",
    style: `--load: ${percent(shard.load)}; --used: ${percent(shard.busy)}`,
    tabindex: isTabStop ? 0 : -1,
    "data-shard": shard.shard,
    "aria-pressed": isSelected,
    "aria-label": `Shard ${shard.shard}, ${loadInWords(shard)}${shard.isHot ? ", hot" : ""}`,
  };
  return html("button", attributes,
    html("span", {}, isSmall ? `#${shard.shard}` : `Shard ${shard.shard}${shard.isHot ? ": hot" : ""}`),
    html("span", {class: "load"}, percent(shard.load, 0)),
    !isSmall && html("span", {}, shortened(shard.activities[0]?.name ?? "")));
}

/** The shard whose tile an event came from, or null. */
function shardOfTile(element) {
  const tile = element.closest(".tile");
  return tile ? Number(tile.dataset.shard) : null;
}

function showShards(scene, selected) {
  const mostLargeTiles = 16;
  const {shards, total} = scene.stats;
  const isSmall = shards.length > mostLargeTiles;
  // The tiles are one stop for the Tab key, so that it need not pass through 128 of them.
  const tabStop = shardOfTile(document.activeElement) ?? selected ?? mostLoaded(shards).shard;
  show(byId("shards-answer"), shardsAnswer(scene));
  byId("tiles").classList.toggle("many", isSmall);
  show(byId("tiles"), shards.map((shard, index) =>
    shardTile(shard, {isSmall, isSelected: index === selected, isTabStop: index === tabStop})));
  const figure = hasBackground(total) ? "busy time, less background work that would give way," : "busy time";
  show(byId("tiles-help"), `A tile has a shard's ${figure} ${scene.period}. A shard becomes hot at ` +
    `${percent(hotLoad, 0)}. For its details, click it, or use Enter and the arrow keys.`);

  const chart = byId("balance-chart");
  chart.hidden = !scene.past || shards.length === 1 || isSmall; // Small tiles fill the card by themselves.
  if (!chart.hidden) showBalanceChart(chart, scene.past);
}

/** The shard that a key moves to from `shard`, or null if it is no key for moving. */
function shardAfterKey(key, shard) {
  const tiles = [...byId("tiles").children];
  const columns = tiles.filter(tile => tile.offsetTop === tiles[0].offsetTop).length;
  const targets = new Map([
    ["ArrowLeft", shard - 1],
    ["ArrowRight", shard + 1],
    ["ArrowUp", shard - columns],
    ["ArrowDown", shard + columns],
    ["Home", 0],
    ["End", tiles.length - 1],
  ]);
  if (!targets.has(key)) return null;
  return tiles[targets.get(key)] ? targets.get(key) : shard;
}

/** Calls `select` with the shard that the reader chooses, or with null for all of them. */
function listenToTiles(select) {
  const tiles = byId("tiles");
  tiles.addEventListener("click", event => {
    const shard = shardOfTile(event.target);
    if (shard === null) return;
    select(shard);
    byId("details-answer").scrollIntoView({block: "nearest"});
  });
  tiles.addEventListener("keydown", event => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "Escape") select(null);
    const shard = shardAfterKey(event.key, shardOfTile(event.target));
    if (shard === null) return;
    event.preventDefault();
    tiles.children[shard].focus();
    select(shard);
  });
}
