// Wires the page together, and keeps it up to date.

import {getOverview} from "./api.js";
import {showSession} from "./decisions.js";
import {byId, messageOf} from "./dom.js";
import {showFigures} from "./figures.js";
import {offerPolicies, showMatrix} from "./matrix.js";
import {Tree} from "./tree.js";

const POLL_MILLISECONDS = 1500;

const tree = new Tree(showSession);
const filter = /** @type {HTMLInputElement} */ (byId("filter"));
const onlyRunning = /** @type {HTMLInputElement} */ (byId("only-running"));
for (const input of [filter, onlyRunning]) {
  input.addEventListener("input", () => tree.filter({text: filter.value, onlyRunning: onlyRunning.checked}));
}

/** @param {string} wanted */
function showView(wanted) {
  for (const view of ["sessions", "matrix"]) {
    byId(view).hidden = view !== wanted;
    byId(`show-${view}`).ariaPressed = String(view === wanted);
  }
  if (wanted === "matrix") showMatrix();
}
for (const view of ["sessions", "matrix"]) byId(`show-${view}`).addEventListener("click", () => showView(view));

addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const isTyping = event.target === filter;
  if (event.key === "Escape" || (isTyping && ["Enter", "ArrowDown"].includes(event.key))) return byId("tree").focus();
  if (isTyping || !["1", "2", "/"].includes(event.key)) return;
  event.preventDefault();
  showView(event.key === "2" ? "matrix" : "sessions");
  ({1: byId("tree"), 2: byId("cells")}[event.key] ?? filter).focus();
});

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const isDark = () => (document.documentElement.dataset.theme ?? (systemIsDark.matches ? "dark" : "light")) === "dark";
const labelTheme = () => (byId("theme").textContent = isDark() ? "Light" : "Dark");
systemIsDark.addEventListener("change", labelTheme);
byId("theme").addEventListener("click", () => {
  document.documentElement.dataset.theme = isDark() ? "light" : "dark";
  labelTheme();
});
labelTheme();

let daemonIsRunning = false;

async function refresh() {
  let problem = "";
  try {
    const overview = await getOverview();
    if (overview) {
      daemonIsRunning = overview.running;
      showFigures(overview);
      tree.update(overview.sessions);
      offerPolicies(overview.policies);
    }
  } catch (error) {
    problem = messageOf(error);
  }
  Object.assign(byId("problem"), {hidden: !problem, textContent: problem});
  const [status, words] = problem ? ["failed", "Not connected"] : daemonIsRunning ? ["running", "Live"] : ["completed", "No daemon is running"];
  const connection = Object.assign(byId("connection"), {className: "status"});
  if (connection.dataset.status !== status) Object.assign(connection, {textContent: words}).dataset.status = status;
}

for (;;) {
  await refresh();
  await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
  // A page that nobody sees gets no frames, and so keeps no idle daemon alive.
  await new Promise(requestAnimationFrame);
}
