// The table of roles and tools. Every cell is the policy's own answer.

/** @import {Item, Matrix} from "./api.js" */
import {getMatrix} from "./api.js";
import {badge, byId, el, messageOf, titled} from "./dom.js";

/** @type {Record<string, string | undefined>} */
const WORDS = {remove: "removed", deny: "denied", ask: "asks"};

const picker = /** @type {HTMLSelectElement} */ (byId("policy"));
picker.addEventListener("change", showMatrix);

/** @param {string[]} folders With "" for the built-in defaults. */
export function offerPolicies(folders) {
  const wanted = folders.length ? folders : [""];
  if (wanted.join("\0") === [...picker.options].map((option) => option.value).join("\0") && picker.length) return;
  const chosen = picker.value || (wanted.at(-1) ?? "");
  picker.replaceChildren(...wanted.map((folder) => new Option(folder || "Built-in defaults", folder, false, folder === chosen)));
  if (!byId("matrix").hidden) showMatrix();
}

export async function showMatrix() {
  const folder = picker.value;
  const content = await getMatrix(folder).then(table, (error) => el("p", "empty", messageOf(error)));
  if (folder === picker.value) byId("cells").replaceChildren(content);
}

/** @param {Matrix} matrix */
function table({roles, tools, cells}) {
  if (!roles.length || !tools.length) return el("p", "empty", "This policy names no tools for any role, and no request has offered any.");
  /** @type {(scope: string, content: Node | string) => HTMLElement} */
  const heading = (scope, content) => Object.assign(el("th", "", content), {scope});
  return el("table", "",
    el("thead", "", el("tr", "", heading("col", "Tool"), ...roles.map((role) => heading("col", role === "*" ? "every agent" : role)))),
    el("tbody", "", ...tools.map((tool, index) => el("tr", "", heading("row", el("code", "", tool)), ...cells[index].map(cell)))));
}

/** @param {Item} item */
function cell({effect, detail, rule, shadow}) {
  const word = WORDS[effect];
  if (!word) return el("td", "", el("span", "offered", "offered"));
  return titled(el("td", "", shadow ? badge("shadow", `${word} in shadow`) : badge(effect, word)), `${detail} (${rule})`);
}
