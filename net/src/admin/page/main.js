// Starts the page: on the recording that is in it, or else on the server that it came from.
"use strict";

function showRecordedRun({summary, samples}) {
  const timeline = new Timeline();
  let elapsed = 0;
  for (const sample of samples) {
    timeline.add(withLoads(sample), elapsed, elapsed + sample.seconds);
    elapsed += sample.seconds;
  }
  const past = {
    timeline,
    from: 0,
    axis: linearAxis("seconds into the run", elapsed, threeDigits),
    period: `over ${duration(elapsed)}, in ${plural(samples.length, "sample")}`,
    blanks: [],
    restarts: [],
    since: time => time === 0 ? "the start of the run" : `${duration(time)} into the run`,
  };
  const period = `over the run of ${duration(summary.seconds)}`;
  new Overview().show({stats: withLoads(summary), period, past: elapsed > 0 ? past : null});
}

function showRecording() {
  document.title = `Pinwheel: ${recording.title}`;
  show(byId("status"), recording.title);
  if (recording.summary.steps) {
    new SweepPage(recording.summary).run();
  } else {
    showRecordedRun(recording);
  }
}

if (recording) {
  showRecording();
} else {
  new LivePage().run();
}
