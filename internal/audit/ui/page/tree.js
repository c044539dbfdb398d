// The delegation tree with its timeline. Only the rows in view exist, however many sessions there are.

/** @import {Session} from "./api.js" */
import {badge, byId, clock, counted, duration, el, nameOf, statusOf, titled, whole} from "./dom.js";

const ROW_HEIGHT = 36;
const SPARE_ROWS = 8;
const MAX_INDENT = 8;

/** @typedef {{session: Session, parent?: TreeNode, children: TreeNode[], start: number, end: number, span: Span}} TreeNode */
/** @typedef {{start: number, end: number}} Span A whole tree's time. */

export class Tree {
  #element = byId("tree");
  #onSelect;
  /** @type {TreeNode[]} Newest tree first, and each parent before its children. */
  #nodes = [];
  /** @type {TreeNode[]} */
  #shown = [];
  /** @type {Set<string>} */
  #collapsed = new Set();
  #selected = "";
  #filter = {text: "", onlyRunning: false};

  /** @param {(session: Session | undefined) => void} onSelect */
  constructor(onSelect) {
    this.#onSelect = onSelect;
    this.#element.addEventListener("scroll", () => this.#draw());
    this.#element.addEventListener("keydown", (event) => this.#press(event));
    this.#element.addEventListener("pointerdown", (event) => this.#point(event));
    new ResizeObserver(() => this.#draw()).observe(this.#element);
  }

  /** @param {Session[]} sessions Each parent before its children. */
  update(sessions) {
    /** @type {Map<string, TreeNode>} */
    const nodes = new Map();
    for (const session of sessions) {
      const parent = nodes.get(session.parent ?? "");
      const start = Date.parse(session.created);
      const end = Math.max(start, Date.parse(session.ended ?? session.last ?? session.created));
      const span = parent?.span ?? {start, end};
      Object.assign(span, {start: Math.min(span.start, start), end: Math.max(span.end, end)});
      const node = {session, parent, children: [], start, end, span};
      parent?.children.push(node);
      nodes.set(session.id, node);
    }
    const stack = [...nodes.values()].filter((node) => !node.parent).sort((a, b) => a.start - b.start);
    this.#nodes = [];
    for (let node; (node = stack.pop()); ) {
      this.#nodes.push(node);
      for (const child of node.children.toReversed()) stack.push(child);
    }
    this.#layOut();
  }

  /** @param {{text: string, onlyRunning: boolean}} filter */
  filter(filter) {
    this.#filter = {...filter, text: filter.text.trim().toLowerCase()};
    this.#element.scrollTop = 0;
    this.#layOut();
  }

  /** @param {Session} session */
  #matches(session) {
    const {text, onlyRunning} = this.#filter;
    const fields = [session.id, session.agent, session.name, session.description, session.status, session.host, session.workspace];
    return (!onlyRunning || session.status === "running") && (!text || fields.some((field) => field?.toLowerCase().includes(text)));
  }

  /** Shows the sessions that match, under their ancestors. */
  #layOut() {
    const matching = this.#nodes.filter((node) => this.#matches(node.session));
    const wanted = new Set();
    for (const match of matching) {
      for (let /** @type {TreeNode | undefined} */ node = match; node && !wanted.has(node); node = node.parent) wanted.add(node);
    }
    const open = new Set();
    this.#shown = this.#nodes.filter((node) => {
      const isShown = wanted.has(node) && (!node.parent || open.has(node.parent));
      if (isShown && this.#isOpen(node)) open.add(node);
      return isShown;
    });
    const all = counted(this.#nodes.length, "session");
    byId("tree-count").textContent = matching.length < this.#nodes.length ? `${whole(matching.length)} of ${all}` : all;
    byId("no-sessions").hidden = this.#shown.length > 0;
    byId("no-sessions").textContent = this.#nodes.length ? "No session matches." : "No sessions yet. Run `tmpolicy install HOST`, then start an agent.";
    byId("rows").style.height = `${this.#shown.length * ROW_HEIGHT}px`;
    this.#select(this.#shown[this.#index()] ?? this.#shown.find((node) => this.#matches(node.session)));
  }

  /** @param {TreeNode} node */
  #isOpen(node) {
    return this.#filter.text !== "" || !this.#collapsed.has(node.session.id);
  }

  #index() {
    return this.#shown.findIndex((node) => node.session.id === this.#selected);
  }

  /** @param {TreeNode | undefined} node */
  #select(node) {
    this.#selected = node?.session.id ?? "";
    this.#draw();
    this.#onSelect(node?.session);
  }

  /** @param {number} index */
  #moveTo(index) {
    index = Math.max(0, Math.min(index, this.#shown.length - 1));
    const {scrollTop, clientHeight} = this.#element;
    this.#element.scrollTop = Math.min(index * ROW_HEIGHT, Math.max(scrollTop, (index + 1) * ROW_HEIGHT - clientHeight));
    this.#select(this.#shown[index]);
  }

  /** @param {TreeNode} node */
  #toggle(node) {
    if (!this.#collapsed.delete(node.session.id)) this.#collapsed.add(node.session.id);
    this.#layOut();
  }

  /** @param {PointerEvent} event */
  #point({target}) {
    if (!(target instanceof Element)) return;
    const node = this.#shown[Number(target.closest(".row")?.id.replace("row-", ""))];
    if (!node) return;
    this.#select(node);
    if (target.matches(".twisty")) this.#toggle(node);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const index = this.#index();
    const node = this.#shown[index];
    if (!node || event.altKey || event.ctrlKey || event.metaKey) return;
    const page = Math.floor(this.#element.clientHeight / ROW_HEIGHT);
    const isParent = node.children.length > 0;
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      ArrowDown: () => this.#moveTo(index + 1),
      ArrowUp: () => this.#moveTo(index - 1),
      PageDown: () => this.#moveTo(index + page),
      PageUp: () => this.#moveTo(index - page),
      Home: () => this.#moveTo(0),
      End: () => this.#moveTo(Infinity),
      ArrowRight: () => isParent && (this.#isOpen(node) ? this.#moveTo(index + 1) : this.#toggle(node)),
      ArrowLeft: () => (isParent && this.#isOpen(node) ? this.#toggle(node) : this.#moveTo(this.#shown.indexOf(node.parent ?? node))),
      Enter: () => byId("decisions").querySelector("summary")?.focus(),
    };
    const action = actions[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }

  #draw() {
    const {scrollTop, clientHeight} = this.#element;
    const first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const nodes = this.#shown.slice(first, Math.ceil((scrollTop + clientHeight) / ROW_HEIGHT) + SPARE_ROWS);
    byId("rows").replaceChildren(...nodes.map((node, offset) => this.#row(node, first + offset)));
    this.#element.setAttribute("aria-activedescendant", `row-${this.#index()}`);
  }

  /**
   * @param {TreeNode} node
   * @param {number} index
   */
  #row(node, index) {
    const {session} = node;
    const about = node.parent ? session.description : [session.host, session.workspace].filter(Boolean).join(" · ");
    const who = el("span", "who", el("span", node.children.length ? "twisty" : "leaf"), el("bdi", "agent", nameOf(session)), el("bdi", "muted", about));
    who.style.setProperty("--depth", String(Math.min(session.depth, MAX_INDENT)));
    const gates = el("span", "gates");
    if (session.denied) gates.append(titled(badge("deny", `✕ ${whole(session.denied)}`), `${counted(session.denied, "call")} denied`));
    if (session.asked) gates.append(titled(badge("ask", `? ${whole(session.asked)}`), `${counted(session.asked, "call")} held for approval`));
    const end = session.status === "running" ? node.span.end : node.end;
    const row = el("div", node.parent ? "row" : "row root", who, statusOf(session.status), gates, timeline(node, end), el("span", "length muted", duration(end - node.start)));
    Object.assign(row, {id: `row-${index}`, role: "treeitem", ariaLevel: session.depth + 1, ariaSelected: session.id === this.#selected});
    if (node.children.length) row.ariaExpanded = String(this.#isOpen(node));
    row.style.top = `${index * ROW_HEIGHT}px`;
    return row;
  }
}

/**
 * A session's life as a bar within its tree's, with a mark at each gate.
 * @param {TreeNode} node
 * @param {number} end
 */
function timeline({session, start, span}, end) {
  /** @param {number} milliseconds */
  const share = (milliseconds) => `${(100 * milliseconds) / Math.max(1, span.end - span.start)}%`;
  const bar = titled(el("span", "bar"), `${clock(start)} to ${clock(end)}`);
  bar.dataset.status = session.status;
  Object.assign(bar.style, {left: share(start - span.start), width: share(end - start)});
  const marks = (session.marks ?? []).map(({at, effect}) => {
    const mark = titled(el("span", "mark"), `${effect} at ${clock(at)}`);
    mark.dataset.effect = effect;
    mark.style.left = share(Math.min(Date.parse(at), span.end) - span.start);
    return mark;
  });
  return el("span", "track", bar, ...marks);
}
