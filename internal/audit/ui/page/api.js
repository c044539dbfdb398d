// The server's answers, and the way to ask for them.

/**
 * @typedef {object} Session
 * @property {string} id
 * @property {string} [parent]
 * @property {string} root
 * @property {number} depth
 * @property {string} status
 * @property {string} created
 * @property {string} [ended]
 * @property {string} [agent]
 * @property {string} [name]
 * @property {string} [description]
 * @property {string} [host]
 * @property {string} [workspace]
 * @property {number} [decisions]
 * @property {number} [denied]
 * @property {number} [asked]
 * @property {string} [last] When it last had a decision.
 * @property {{at: string, effect: string}[]} [marks]
 */
/** @typedef {{start: string, minutes: number, tokens: number[]}} Chart */
/** @typedef {{running: boolean, sessions: Session[], totals: Record<string, number>, saved: Chart, policies: string[]}} Overview */
/** @typedef {{effect: string, subject?: string, detail?: string, rule?: string, shadow?: boolean, layer?: string}} Item */
/** @typedef {{id: string, at: string, count: number, type: string, tool?: string, items: Item[]}} Run */
/** @typedef {{rule: string, lacks?: string[], clauses: {file: string, line: number, head: string}[]}} Firing */
/** @typedef {{name: string, revision?: string, caveat?: string, rules: Firing[], reads: {path: string[], value?: unknown}[]}} Layer */
/** @typedef {{layers: Layer[]}} Explanation */
/** @typedef {{roles: string[], tools: string[], revision: string, cells: Item[][]}} Matrix */

/** Moves the token out of the address bar, and so out of the history and of screenshots. */
function takeToken() {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  if (given) {
    sessionStorage.setItem("token", given);
    history.replaceState(null, "", location.pathname);
  }
}
takeToken();
addEventListener("hashchange", takeToken);

/**
 * @param {string} path
 * @param {Record<string, string>} query
 * @param {Record<string, string>} headers
 */
async function ask(path, query, headers = {}) {
  const response = await fetch(`api/${path}?${new URLSearchParams(query)}`, {
    headers: {...headers, Authorization: `Bearer ${sessionStorage.getItem("token")}`},
  }).catch(() => {
    throw new Error("`tmpolicy ui` is no longer running.");
  });
  if (response.status >= 400) throw new Error(await response.text());
  return response;
}

let overviewTag = "";

/** @returns {Promise<Overview | null>} Null when nothing has changed. */
export async function getOverview() {
  const response = await ask("overview", {}, {"If-None-Match": overviewTag});
  if (response.status === 304) return null;
  const overview = await response.json();
  overviewTag = response.headers.get("ETag") ?? "";
  return overview;
}

/** @type {(session: string) => Promise<Run[]>} */
export const getHistory = async (session) => (await ask("history", {session})).json();

/** @type {(id: string) => Promise<Explanation>} */
export const getExplanation = async (id) => (await ask("explain", {id})).json();

/** @type {(policy: string) => Promise<Matrix>} */
export const getMatrix = async (policy) => (await ask("matrix", {policy})).json();
