// The selected session's decisions, each of which opens to its explanation.

/** @import {Item, Layer, Run, Session} from "./api.js" */
import {getExplanation, getHistory} from "./api.js";
import {badge, byId, clock, counted, el, messageOf, nameOf, statusOf, titled, whole} from "./dom.js";

/** @type {Record<string, string | undefined>} */
const LABELS = {notes: "note", delegation: "delegate"};

/** The session on show, as JSON, so that an answer that comes late is dropped. */
let current = "";
/** @type {Map<string, HTMLElement>} Entries by decision. They are kept, so that an update leaves them open and in focus. */
let entries = new Map();

/** @param {Session | undefined} session */
export async function showSession(session) {
  const wanted = JSON.stringify(session ?? null);
  if (wanted === current) return;
  current = wanted;
  byId("session-head").replaceChildren(...(session ? head(session) : []));
  if (!session) return fill([], "A session's decisions show here.");
  try {
    const runs = await getHistory(session.id);
    if (wanted === current) fill(runs, "The policy has had nothing to say to this session.");
  } catch (error) {
    if (wanted !== current) return;
    current = "";
    fill([], messageOf(error));
  }
}

/** @param {Session} session */
function head(session) {
  const facts = [session.host, `started ${clock(session.created)}`, counted(session.decisions ?? 0, "decision")];
  return [
    el("div", "title", el("h2", "", el("bdi", "", nameOf(session))), statusOf(session.status), titled(el("code", "muted", session.id), session.id)),
    el("p", "", el("bdi", "", session.description ?? session.workspace)),
    el("p", "muted", facts.filter(Boolean).join(" · ")),
  ];
}

/**
 * @param {Run[]} runs
 * @param {string} otherwise
 */
function fill(runs, otherwise) {
  const list = byId("decisions");
  const focused = document.activeElement;
  entries = new Map(runs.map((run) => [run.id, entries.get(run.id) ?? entry(run)]));
  for (const run of runs) entries.get(run.id)?.querySelector(".repeats")?.replaceChildren(run.count > 1 ? `× ${whole(run.count)}` : "");
  list.replaceChildren(...(runs.length ? entries.values() : [el("li", "empty", otherwise)]));
  if (focused instanceof HTMLElement && list.contains(focused)) focused.focus({preventScroll: true});
}

/** @param {Run} run */
function entry(run) {
  const event = el("div", "event", el("span", "type", run.type), run.tool && el("code", "", run.tool), el("span", "repeats muted"), el("time", "muted", clock(run.at)));
  const why = el("div", "why", "Replaying…");
  const details = el("details", "", el("summary", "", event, ...groups(run.items).map(line)), why);
  details.addEventListener("toggle", async () => {
    try {
      const {layers} = await getExplanation(run.id);
      why.replaceChildren(...layers.flatMap(explained), el("p", "muted", el("code", "", `tmpolicy explain ${run.id}`)));
    } catch (error) {
      why.replaceChildren(messageOf(error));
    }
  }, {once: true});
  return el("li", "", details);
}

/**
 * Puts together the items of one rule and effect.
 * @param {Item[]} items
 */
function groups(items) {
  /** @type {Map<string, Item[]>} */
  const found = new Map();
  for (const item of items) {
    const key = JSON.stringify([item.effect, item.rule, item.layer, item.shadow]);
    found.set(key, [...(found.get(key) ?? []), item]);
  }
  return [...found.values()];
}

/** @param {Item[]} items */
function line(items) {
  const [{effect, rule, layer, shadow, detail}] = items;
  const isGate = effect === "deny" || effect === "ask";
  const subjects = isGate ? [] : items.map((item) => item.subject && titled(el("code", "chip", item.subject), item.detail ?? ""));
  const said = el("div", "said", ...subjects, items.length === 1 && el("bdi", isGate ? "" : "excerpt", detail));
  if (items.length > 1 && effect === "remove") said.append(el("bdi", "excerpt", [...new Set(items.map((item) => item.detail))].join("; ")));
  const label = LABELS[effect] ?? effect;
  return el("div", "item", shadow ? titled(badge("shadow", label), "In shadow mode: recorded, not applied") : badge(effect, label), said, el("span", "rule muted", layer && `${layer} `, rule, shadow && " (shadow)"));
}

/** @param {Layer} layer */
function explained(layer) {
  const clauses = layer.rules.flatMap((firing) => firing.clauses.map(({file, line, head}) =>
    titled(el("p", "", el("code", "place", `${file.replace(/^builtin\/tmpolicy\/rules/, "builtin/…")}:${line}`), firing.lacks && el("span", "muted", " may have fired")), `${file}\n${head}`)));
  const reads = layer.reads.map(({path, value}) => {
    const text = JSON.stringify(value, null, 1)?.replace(/\n */g, " ") ?? "nothing";
    return titled(el("p", "read", el("code", "", path.join(" › ")), " ", el("code", "muted", text)), text);
  });
  return [
    el("h3", "", `Clauses of the ${layer.name} policy`, el("span", "muted", ` · revision ${layer.revision ?? "none"}`)),
    ...(layer.caveat ? [el("p", "", layer.caveat)] : []),
    ...clauses,
    ...(reads.length ? [el("h3", "", "Read from the graph"), ...reads] : []),
  ];
}
