// The totals, and the chart of tokens saved.

/** @import {Chart, Overview} from "./api.js" */
import {byId, clock, compact, duration, el, titled, whole} from "./dom.js";

const MIN_BARS = 16;

/** @param {Overview} overview */
export function showFigures({sessions, totals, saved}) {
  /** @type {[string, number | undefined][]} */
  const figures = [
    ["Running now", sessions.filter((session) => session.status === "running").length],
    ["Decisions", totals.decisions],
    ["Tools removed", totals.tools_removed],
    ["Calls denied", totals.calls_denied],
    ["Held for approval", totals.calls_asked],
    ["Rule errors", totals.rule_errors],
  ];
  byId("figures").replaceChildren(...figures.map(([label, value = 0]) =>
    el("div", "", el("dt", "", label), titled(el("dd", "", value < 1e5 ? whole(value) : compact(value)), whole(value)))));
  titled(byId("saved"), whole(totals.tokens_saved ?? 0)).textContent = compact(totals.tokens_saved ?? 0);
  showChart(saved);
}

/** @param {Chart} chart */
function showChart(chart) {
  const span = chart.minutes * 60000;
  const idle = Math.max(0, Math.min(chart.tokens.findIndex(Boolean), chart.tokens.length - MIN_BARS));
  const tokens = chart.tokens.slice(idle);
  const peak = Math.max(0, ...tokens);
  byId("bar-span").textContent = peak ? `up to ${compact(peak)} in ${duration(span)}` : "";
  if (!peak) return byId("chart").replaceChildren(el("p", "empty", "No tool has left a request yet."));
  /** @param {number} index */
  const timeAt = (index) => clock(Date.parse(chart.start) + (idle + index) * span, false);
  const bars = el("div", "bars", ...tokens.map((value, index) => {
    const bar = titled(el("span", ""), `${timeAt(index)}: ${whole(value)} tokens`);
    bar.style.height = `${(100 * value) / peak}%`;
    return bar;
  }));
  Object.assign(bars, {role: "img", ariaLabel: `Tokens saved every ${duration(span)} since ${timeAt(0)}`});
  byId("chart").replaceChildren(bars, el("div", "axis muted", ...[0, 0.5, 1].map((share) => el("span", "", timeAt(share * tokens.length)))));
}
