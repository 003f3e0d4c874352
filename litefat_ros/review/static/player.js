// An alert's clip, and the plots whose cursor follows it. Times are in seconds from the recording's start.

import { createElement, createSvgElement, getElement } from "./elements.js";

const WIDTH = 1000, HEIGHT = 100, MARGIN = 4;
const MAX_SAMPLE_GAP_S = 1.5; // a longer gap interrupts the line
const PLOTS = [
  {
    name: "eyes", title: "Eye openness", unit: "%", scale: 100, minRange: [0, 120], series: { eye_openness: "" },
    emptyText: "The eyes were not measured.",
  },
  {
    name: "gaze", title: "Gaze", unit: "°", scale: 1, minRange: [-30, 30],
    series: { gaze_yaw_deg: "left", gaze_pitch_deg: "down" }, emptyText: "The gaze was not measured.",
  },
  {
    name: "speed", title: "Speed", unit: " km/h", scale: 3.6, minRange: [0, 50], series: { speed_mps: "" },
    emptyText: "No speed. For a bag, analyze with --speed-topic.",
  },
];

const video = getElement("video");
let detail = null;
let cursorUpdaters = [];

export function showClipState(state, message = "") {
  video.hidden = state !== "available";
  for (const element of document.querySelectorAll("[data-clip-state]")) {
    element.hidden = element.dataset.clipState !== state;
    if (message && !element.hidden) element.textContent = message;
  }
}

export function clearPlayer() {
  detail = null;
  cursorUpdaters = [];
  video.removeAttribute("src");
  video.load();
  getElement("plots").replaceChildren();
  showClipState("loading");
}

export function showEvidence(alertDetail) {
  detail = alertDetail;
  showClipState(detail.clip_state);
  const hasSignals = detail.signals.time_s?.length > 0;
  getElement("plots").replaceChildren(
    ...(hasSignals
      ? [...PLOTS.map(createPlot), createTimeAxis()]
      : [createElement("p", { class: "hint" }, "These results have no signals here. Run litefat analyze again for the plots.")]),
  );
  moveCursor(detail.alert_time_s);
  if (detail.clip_start_s !== null) {
    video.src = `clips/${detail.id}.mp4#t=${Math.max(detail.plot_interval_s[0] - detail.clip_start_s, 0)}`;
    playVideo();
  }
}

export function togglePlayback() {
  if (video.paused) playVideo();
  else video.pause();
}

export function seekBy(stepS) {
  if (!video.hidden) video.currentTime += stepS;
}

function playVideo() {
  video.play().catch(() => {}); // rejected when the next clip replaces this one; see video.onerror
}

function moveCursor(timeS) {
  for (const updateCursor of cursorUpdaters) updateCursor(timeS);
}

function getX(timeS) {
  const [startS, endS] = detail.plot_interval_s;
  return (WIDTH * (timeS - startS)) / (endS - startS);
}

function createPlot({ name, title, unit, scale, minRange, series, emptyText }) {
  const times = detail.signals.time_s;
  const lines = Object.entries(series).map(([column, label], index) => ({
    label,
    className: `series-${index}`,
    values: detail.signals[column].map((value) => (value === null ? null : value * scale)),
  }));
  const knownValues = lines.flatMap((line) => line.values).filter((value) => value !== null);
  const caption = createElement("figcaption", {}, createElement("b", {}, title));
  const figure = createElement("figure", { id: `plot-${name}` }, caption);
  if (!knownValues.length) {
    figure.append(createElement("small", {}, emptyText));
    return figure;
  }
  const min = 10 * Math.floor(Math.min(minRange[0], ...knownValues) / 10);
  const max = 10 * Math.ceil(Math.max(minRange[1], ...knownValues) / 10);
  const getY = (value) => MARGIN + ((HEIGHT - 2 * MARGIN) * (max - value)) / (max - min);
  const createVerticalLine = (className, x) => createSvgElement("line", { class: className, x1: x, x2: x, y2: HEIGHT });
  const [startX, endX] = detail.interval_s.map(getX);
  const cursor = createVerticalLine("cursor", 0);
  const svg = createSvgElement(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none", role: "img", "aria-label": `${title} over time` },
    createSvgElement("rect", { class: "event", x: startX, width: Math.max(endX - startX, 0), height: HEIGHT }),
    createSvgElement("line", { class: "zero", x2: WIDTH, y1: getY(0), y2: getY(0) }),
    createVerticalLine("alert-time", getX(detail.alert_time_s)),
    ...lines.map(({ className, values }) => createSvgElement("path", { class: className, d: buildPath(times, values, getY) })),
    cursor,
  );
  svg.onclick = (event) => seekToPointer(event, svg);
  const outputs = lines.map(({ className }) => createElement("output", { class: className, "aria-live": "off" }));
  caption.append(...outputs);
  const axis = createElement("small", { class: "value-axis" }, createElement("span", {}, max), createElement("span", {}, min));
  figure.append(axis, svg);
  cursorUpdaters.push((timeS) => {
    for (const attribute of ["x1", "x2"]) cursor.setAttribute(attribute, getX(timeS));
    const index = times.findLastIndex((sampleTimeS) => sampleTimeS <= timeS + 0.01);
    lines.forEach(({ label, values }, lineIndex) => {
      const value = timeS - times[index] <= MAX_SAMPLE_GAP_S ? values[index] : null;
      outputs[lineIndex].textContent = `${label} ${value === null ? "–" : Math.round(value) + unit}`;
    });
  });
  return figure;
}

function buildPath(times, values, getY) {
  const commands = values.map((value, index) => {
    if (value === null) return "";
    const isConnected = index > 0 && values[index - 1] !== null && times[index] - times[index - 1] <= MAX_SAMPLE_GAP_S;
    return `${isConnected ? "L" : "M"}${getX(times[index]).toFixed(1)} ${getY(value).toFixed(1)}${isConnected ? "" : "h1"}`;
  });
  return commands.join("");
}

function createTimeAxis() {
  const [start, end] = detail.plot_interval_s.map((timeS) => (timeS - detail.alert_time_s).toFixed(0));
  const labels = [`${start} s`, "Shaded: the event. Dashed: the alert.", `+${end} s`];
  return createElement("small", { class: "time-axis" }, ...labels.map((label) => createElement("span", {}, label)));
}

function seekToPointer(event, svg) {
  const { left, width } = svg.getBoundingClientRect();
  const [startS, endS] = detail.plot_interval_s;
  const timeS = startS + ((endS - startS) * (event.clientX - left)) / width;
  if (video.hidden) moveCursor(timeS);
  else video.currentTime = timeS - detail.clip_start_s;
}

function followVideo() {
  if (detail && !video.hidden) moveCursor(detail.clip_start_s + video.currentTime);
}

function followFrames() {
  followVideo();
  video.requestVideoFrameCallback(followFrames);
}

video.requestVideoFrameCallback?.(followFrames);
video.ontimeupdate = followVideo;
video.onerror = () => detail && showClipState("unplayable");
