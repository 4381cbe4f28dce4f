// Follows a running server: asks for /stats once a second, and keeps track of outages and restarts.
"use strict";

function now() {
  return Date.now() / 1000;
}

/** Null if the server gave no proper answer in time. */
async function fetchJson(path) {
  try {
    const response = await fetch(path, {signal: AbortSignal.timeout(5000)});
    return response.ok ? await response.json() : null;
  } catch {
    return null;
  }
}

function secondsAgoAxis(span, end) {
  return {
    title: "seconds ago",
    share: time => 1 - (end - time) / span,
    ticks: most => roundValues(span, most).map(ago => ({value: end - ago, label: wholeNumber(ago)})),
  };
}

class LivePage {
  static #secondsKept = 300;
  static #slackSeconds = 1; // What timers and the network may add between two answers, without that being a gap.

  #timeline = new Timeline();
  #overview = new Overview(() => this.#fibers.draw());
  #fibers = new FiberList(this.#overview);
  #opened = now();
  #first = null; // Of the first answer: the start of its sample, `from`, and of the server, `started`.
  #latest = null; // The latest answer: `stats` and `time`.
  #lostSince = null;
  #outages = [];
  #restarts = [];

  async run() {
    byId("span-choice").hidden = false;
    byId("span").addEventListener("change", () => this.#draw());
    for (;;) {
      const nextTurn = new Promise(resolve => setTimeout(resolve, 1000));
      const asked = now();
      const report = await fetchJson("stats");
      if (report) {
        this.#noteAnswer(withLoads(report), asked, now());
      } else {
        this.#noteSilence();
      }
      this.#draw();
      await nextTurn;
    }
  }

  #noteSilence() {
    if (this.#lostSince !== null) return;
    this.#lostSince = this.#latest?.time ?? this.#opened;
    this.#fibers.markLost();
  }

  #noteAnswer(stats, asked, time) {
    const started = time - stats.uptimeSeconds;
    const hasRestarted = this.#hasRestarted(stats, asked);
    const isInterrupted = hasRestarted || this.#lostSince !== null;
    const from = this.#startOfSample(stats, time, isInterrupted);
    if (!this.#first) this.#first = {from, started};
    if (hasRestarted) this.#restarts.push(started);
    if (this.#lostSince !== null) this.#outages.push({from: this.#lostSince, to: from});
    if (isInterrupted) this.#timeline.forgetHeat();

    this.#timeline.add(stats, from, time);
    for (const shard of stats.shards) shard.isHot = this.#timeline.heatOf(shard.shard) !== null;
    this.#latest = {stats, time};
    this.#lostSince = null;
    this.#forgetBefore(time - LivePage.#secondsKept);
    if (isInterrupted) this.#fibers.refresh();
  }

  /** After a long outage, a new server can be older than the last one ever was, yet younger than it would be now. */
  #hasRestarted({uptimeSeconds}, asked) {
    if (!this.#latest) return false;
    const leastGrowth = Math.max(asked - this.#latest.time - LivePage.#slackSeconds, 0);
    return uptimeSeconds < this.#latest.stats.uptimeSeconds + leastGrowth;
  }

  #startOfSample({seconds, uptimeSeconds}, time, isInterrupted) {
    const measuredFrom = time - Math.min(seconds, uptimeSeconds);
    if (!this.#latest) return measuredFrom;
    const joinsOn = !isInterrupted && measuredFrom - this.#latest.time < LivePage.#slackSeconds;
    return joinsOn ? this.#latest.time : Math.max(measuredFrom, this.#latest.time);
  }

  #forgetBefore(time) {
    this.#timeline.forgetBefore(time);
    this.#outages = this.#outages.filter(outage => outage.to > time);
    this.#restarts = this.#restarts.filter(restart => restart > time);
  }

  #draw() {
    const isLost = this.#lostSince !== null;
    const end = isLost ? now() : this.#latest?.time ?? now();
    const span = Number(byId("span").value);
    document.body.classList.toggle("stale", isLost);
    show(byId("notices"), this.#notices(end - span));
    if (!this.#latest) return;

    const {stats, time} = this.#latest;
    const length = `${stats.seconds.toFixed(1)} s`;
    const status = `Live: ${plural(stats.shards.length, "shard")}, up for ${age(stats.uptimeSeconds)}`;
    const period = isLost ? `over the ${length} to ${clockTime(time)}` : `over the last ${length}`;
    show(byId("status"), isLost ? "Not connected" : status);
    this.#overview.show({stats, period, past: this.#past(span, end)});
  }

  /** A screen reader speaks these when they change, so they have no figure that counts up. */
  #notices(chartStart) {
    if (this.#lostSince !== null) {
      return paragraph("notice bad", `No answer from the server since ${clockTime(this.#lostSince)}. ` +
        `${this.#latest ? "The figures are from before then. " : ""}Trying again every second.`);
    }
    const outage = this.#outages.at(-1);
    const restart = this.#restarts.at(-1);
    const sentences = [];
    if (outage?.to > chartStart) {
      sentences.push(`The server gave no answer for ${age(outage.to - outage.from)}, from ${clockTime(outage.from)}.`);
    }
    if (restart > chartStart) sentences.push(`The server restarted at ${clockTime(restart)}.`);
    return sentences.length > 0 && paragraph("notice warning", sentences.join(" "));
  }

  #past(span, end) {
    const from = end - span;
    const outages = this.#lostSince === null ? this.#outages : [...this.#outages, {from: this.#lostSince, to: end}];
    const watchedFrom = Math.min(this.#first.from, this.#opened);
    const blanks = [
      {from, to: this.#first.started, label: "before the start", isOutage: false},
      {from: this.#first.started, to: watchedFrom, label: "page not open", isOutage: false},
      ...outages.map(outage => ({...outage, label: "no answer", isOutage: true})),
    ];
    return {
      timeline: this.#timeline,
      from,
      axis: secondsAgoAxis(span, end),
      period: `over the last ${span === 60 ? "minute" : plural(span / 60, "minute")}, to ${clockTime(end)}`,
      blanks,
      restarts: this.#restarts,
      since: time => `${clockTime(time)}, for ${age(this.#latest.time - time)}`,
    };
  }
}
