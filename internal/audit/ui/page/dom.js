// Small helpers for building the page. Strings only ever become text nodes.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string | false | undefined)} children
 */
export function el(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  for (const child of children) if (child) element.append(child);
  return element;
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * Gives an element a tooltip, and returns it.
 * @template {HTMLElement} Element
 * @param {Element} element
 * @param {string} title
 */
export const titled = (element, title) => Object.assign(element, {title});

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

export const whole = new Intl.NumberFormat().format;
export const compact = new Intl.NumberFormat(undefined, {notation: "compact", maximumFractionDigits: 1}).format;

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

/**
 * The time of day, with the date if that is not today's.
 * @param {string | number} time
 * @param {boolean} withSeconds
 */
export function clock(time, withSeconds = true) {
  const date = new Date(time);
  const day = date.toDateString() === new Date().toDateString() ? "" : `${date.toLocaleDateString([], {month: "short", day: "numeric"})} `;
  return day + date.toLocaleTimeString([], {hourCycle: "h23", timeStyle: withSeconds ? "medium" : "short"});
}

/** @param {number} milliseconds */
export function duration(milliseconds) {
  const seconds = Math.round(milliseconds / 1000);
  if (seconds < 60) return `${seconds} s`;
  if (seconds < 3600) return `${Math.round(seconds / 60)} min`;
  return seconds < 48 * 3600 ? `${+(seconds / 3600).toFixed(1)} h` : `${Math.round(seconds / 86400)} d`;
}

/** @param {import("./api.js").Session} session */
export const nameOf = (session) => session.agent || session.name || "(unnamed)";

/** @param {string} status */
export function statusOf(status) {
  const label = el("span", "status", status);
  label.dataset.status = status;
  return label;
}

/**
 * @param {string} effect
 * @param {string} text
 */
export function badge(effect, text) {
  const label = el("span", "badge", text);
  label.dataset.effect = effect;
  return label;
}
