// Divides a sweep into series, and finds the knee of each.
//
// A series has a `name`, which is empty if it is the only one, a `colour`, its `steps`, and a `knee` or null. A knee
// has a `step`, and the `load` at which to mark it.
"use strict";

const kneeServedShare = 0.95;
const kneeLatencyFactor = 4;

/** A step with no offered load takes all that the server can give. */
function isPaced(step) {
  return step.offeredPerSecond !== null;
}

function loadOfStep(step) {
  return step.offeredPerSecond ?? step.requestsPerSecond;
}

/** `pinwheel sweep` has a limit on latency, and has found the capacity itself. `pinwheel idle --sweep` has neither. */
function hasLimit(summary) {
  return "capacityPerSecond" in summary;
}

function kneeByLatency(steps) {
  const paced = steps.filter(isPaced);
  const keepsUp = step => step.requestsPerSecond >= kneeServedShare * step.offeredPerSecond;
  // One stall can set the p99 of any step, even the lightest, so the best is the measure.
  const lowestP99 = Math.min(...paced.map(step => step.p99Seconds).filter(seconds => seconds > 0));
  const staysQuick = step => step.p99Seconds <= kneeLatencyFactor * lowestP99;
  const step = paced.findLast(each => keepsUp(each) && staysQuick(each));
  return step ? {step, load: step.offeredPerSecond} : null;
}

function kneeAtCapacity(summary, steps) {
  if (summary.capacityStep === null || summary.serverMayDoMore) return null;
  return {step: steps[summary.capacityStep], load: summary.capacityPerSecond};
}

function spinInWords(seconds) {
  return seconds === 0 ? "no spin" : `spin ${duration(seconds)}`;
}

function seriesOf(summary, steps) {
  if (hasLimit(summary)) {
    return [{name: "", colour: seriesColours[0], steps, knee: kneeAtCapacity(summary, steps)}];
  }
  const settings = [...new Set(steps.map(step => step.spinSeconds))];
  return settings.map((spin, index) => {
    const own = steps.filter(step => step.spinSeconds === spin);
    const name = settings.length > 1 ? spinInWords(spin) : "";
    return {name, colour: seriesColours[index], steps: own, knee: kneeByLatency(own)};
  });
}

function kneeExplanation(summary) {
  if (hasLimit(summary)) {
    const knee = summary.serverMayDoMore ? "The sweep did not reach the server's knee." : "The knee is the capacity.";
    return `${knee} A step meets the limit if it serves nearly all that is offered, with a p99 of at most ` +
      `${duration(summary.p99LimitSeconds)}. Latency counts from when a request was due.`;
  }
  return `The knee is the highest offered load of which at least ${percent(kneeServedShare, 0)} was served, with a ` +
    `p99 at most ${kneeLatencyFactor} times the lowest of any load. Latency counts from when a request was due. ` +
    'In a step of "all it can", each client waits for its last reply, so no queue builds up.';
}
