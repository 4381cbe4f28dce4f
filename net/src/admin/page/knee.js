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
  const staysQuick = step => step.p99Seconds <= kneeLatencyFactor * paced[0].p99Seconds;
  const step = paced.findLast(each => keepsUp(each) && staysQuick(each));
  return step ? {step, load: step.offeredPerSecond} : null;
}

function kneeAtCapacity(steps, capacity) {
  const distance = step => Math.abs(step.requestsPerSecond - capacity);
  const [step] = steps.filter(each => each.meetsLimit).sort((a, b) => distance(a) - distance(b));
  return step && capacity > 0 ? {step, load: capacity} : null;
}

function spinInWords(seconds) {
  return seconds === 0 ? "no spin" : `spin ${duration(seconds)}`;
}

function seriesOf(summary, steps) {
  if (hasLimit(summary)) {
    return [{name: "", colour: seriesColours[0], steps, knee: kneeAtCapacity(steps, summary.capacityPerSecond)}];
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
    return "The knee is the capacity: the highest rate served in a step that met the limit, a p99 of " +
      `${duration(summary.p99LimitSeconds)}. Latency counts from when a request was due.`;
  }
  return `The knee is the highest offered load of which at least ${percent(kneeServedShare, 0)} was served, with a ` +
    `p99 at most ${kneeLatencyFactor} times that of the lightest load. Latency counts from when a request was due. ` +
    'In a step of "all it can", each client waits for its last reply, so no queue builds up.';
}
