// Replays runs that Python computed. Positions arrive as 16-bit whole numbers on each chart's own grid.
(() => {
  const part = (name) => document.getElementById(`explorer-${name}`);
  const mark = (chart, kind) => document.querySelector(`[data-chart="${chart}"] .${kind}`);
  const unpack = (text) => new Int16Array(Uint8Array.from(atob(text), (sign) => sign.charCodeAt(0)).buffer);
  const data = JSON.parse(part("data").textContent);
  const [rate, step, scale, momentum, play, status] = ["rate", "step", "scale", "momentum", "play", "status"].map(part);
  const tones = { converged: "ok", step_limit: "unchecked", overshoots: "unchecked", diverged: "attention" };
  // The step that the reader chose, which outlasts a change of run.
  let run, timer, wanted = Infinity;

  function draw() {
    const frame = Number(step.value);
    part("step-value").textContent = run.steps[frame];
    step.setAttribute("aria-valuetext", run.steps[frame]);
    for (const chart of ["loss", "path"].filter((name) => run[name])) {
      const places = unpack(run[chart]).subarray(0, 2 * frame + 2);
      mark(chart, "live").setAttribute("d", `M${places.join(" ")}`);
      const stops = Array.from({ length: frame + 1 }, (_, at) => `M${places[2 * at]} ${places[2 * at + 1]}h1`);
      mark(chart, "stops").setAttribute("d", stops.join(""));
      mark(chart, "head").setAttribute("d", `M${places.subarray(-2).join(" ")}h1`);
    }
    const heights = unpack(run.fit).subarray(frame * data.across.length);
    const points = data.across.map((x, index) => `${x} ${heights[index]}`);
    mark("fit", "live").setAttribute("d", data.isLine ? `M${points.join(" ")}` : `M${points.join("h1M")}h1`);
  }

  function pause() {
    clearInterval(timer);
    timer = null;
    play.textContent = play.dataset.play;
  }

  function choose() {
    pause();
    run = data.runs[(2 * scale.checked + momentum.checked) * data.shares.length + Number(rate.value)];
    step.max = run.steps.length - 1;
    step.value = run.steps.findLastIndex((each) => each <= wanted);
    part("rate-value").textContent = run.rate;
    rate.setAttribute("aria-valuetext", run.rate);
    status.textContent = status.dataset[run.status].replace("{steps}", run.steps.at(-1)).replace("{limit}", run.limit);
    status.className = `verdict ${tones[run.status]}`;
    draw();
  }

  function chooseStep() {
    wanted = step.value === step.max ? Infinity : run.steps[step.value];
    draw();
  }

  play.addEventListener("click", () => {
    if (timer) return pause();
    if (step.value === step.max) step.value = 0;
    play.textContent = play.dataset.pause;
    draw();
    timer = setInterval(() => {
      step.stepUp();
      chooseStep();
      if (step.value === step.max) pause();
    }, 160);
  });
  step.addEventListener("input", () => (pause(), chooseStep()));
  for (const control of [rate, scale, momentum]) control.addEventListener("input", choose);
  document.getElementById("explorer").hidden = false;
  choose();
  // After Back, a browser may put old values into the controls without any input event.
  addEventListener("pageshow", choose);
})();
