// A recorded sweep: its verdict, its charts, and a table of steps. The other cards show the step that is chosen there.
"use strict";

const missesInWords = {errors: "too many errors", slow: "too slow", behind: "falls behind"};

function capacityAnswer(summary) {
  const capacity = plural(Math.round(summary.capacityPerSecond), "request");
  const answer = summary.capacityPerSecond > 0
    ? paragraph("answer", `Capacity: ${summary.serverMayDoMore ? "at least " : ""}${capacity} a second`)
    : paragraph("answer bad", "No step met the limit");
  return [answer, paragraph("", summary.verdict)];
}

function kneeAnswer({name, steps, knee}) {
  const title = name ? `Knee with ${name}` : "Knee";
  if (!knee) return paragraph("answer", `${title}: below the lightest load`);
  const isHighestStep = knee.step === steps.findLast(isPaced);
  return paragraph("answer", `${title}: ${plural(knee.load, "request")} a second${isHighestStep ? ", or more" : ""}`);
}

function offeredInWords(step) {
  return isPaced(step) ? rate(step.offeredPerSecond) : "all it can";
}

class SweepPage {
  #overview = new Overview();
  #summary;
  #steps;
  #series;
  #chosen;

  constructor(summary) {
    this.#summary = summary;
    this.#steps = summary.steps.map(withLoads);
    this.#series = seriesOf(summary, this.#steps);
    this.#chosen = this.#series[0]?.knee?.step ?? this.#steps[summary.capacityStep ?? 0];
  }

  run() {
    const answer = hasLimit(this.#summary) ? capacityAnswer(this.#summary) : this.#series.map(kneeAnswer);
    byId("sweep").hidden = false;
    show(byId("sweep-answer"), answer, paragraph("note", kneeExplanation(this.#summary)));
    if (this.#steps.length === 0) return;

    byId("steps").addEventListener("click", event => {
      const button = event.target.closest("button");
      if (button) this.#choose(this.#steps[button.dataset.step]);
    });
    addEventListener("resize", () => this.#showCharts());
    this.#choose(this.#chosen);
    this.#showCharts();
  }

  get #period() {
    const mean = sum(this.#steps, step => step.seconds) / this.#steps.length;
    return `over about ${duration(Number(mean.toPrecision(2)))} for each step`;
  }

  #showCharts() {
    showLatencyChart(this.#series, this.#summary.p99LimitSeconds ?? null, this.#period);
    showIdleChart(this.#series, this.#period);
  }

  #choose(step) {
    this.#chosen = step;
    const load = isPaced(step) ? `${offeredInWords(step)} a second` : "all it can";
    const setting = this.#series.length > 1 ? `, with ${spinInWords(step.spinSeconds)}` : "";
    show(byId("steps"),
      caption(plural(this.#steps.length, "step"), this.#period),
      table(this.#columns(), this.#steps),
      paragraph("", "Choose a step by its load. The cards below show ", html("b", {}, load, setting), "."));
    this.#overview.show({stats: step, period: `over the ${duration(step.seconds)} of this step`, past: null});
  }

  #columns() {
    const hasErrors = hasLimit(this.#summary);
    const showsRoom = this.#steps.some(step => hasBackground(step.total));
    return presentChildren([
      textColumn("offered a second", step => this.#buttonOf(step)),
      !hasErrors && numberColumn("spin", step => step.spinSeconds === 0 ? "none" : duration(step.spinSeconds)),
      numberColumn("served a second", step => rate(step.requestsPerSecond)),
      numberColumn("p50", step => duration(step.p50Seconds)),
      numberColumn("p99", step => duration(step.p99Seconds)),
      hasErrors && numberColumn("errors", step => wholeNumber(step.errors)),
      hasErrors && numberColumn("unsent", step => wholeNumber(step.unsent)),
      numberColumn("idle", step => percent(step.total.idle)),
      showsRoom && numberColumn("room", step => percent(step.total.room)),
      numberColumn("hot shards", step => wholeNumber(hotShards(step).length)),
      numberColumn("result", step => this.#resultOf(step)),
    ]);
  }

  #buttonOf(step) {
    const attributes = {"data-step": this.#steps.indexOf(step), "aria-pressed": step === this.#chosen};
    return html("button", attributes, offeredInWords(step));
  }

  #resultOf(step) {
    if (this.#series.some(series => series.knee?.step === step)) return html("b", {}, "knee");
    if (!hasLimit(this.#summary)) return null;
    return step.meetsLimit ? "meets the limit" : html("span", {class: "bad"}, missesInWords[step.result]);
  }
}
