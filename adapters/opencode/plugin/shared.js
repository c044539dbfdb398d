/**
 * What both versions keep track of.
 * @param {string} directory
 * @param {(id: string) => Promise<Tmpolicy.SessionRecord | undefined>} getSession
 */
function govern(directory, getSession) {
  const daemon = connect(directory)
  /** @type {Map<string, {announced?: boolean, prompted?: boolean, edits?: Tmpolicy.Edits}>} */
  const sessions = new Map()
  let events = daemon.locate()

  /**
   * Hooks name no parent, and may run before the event that does. So look an unknown id up.
   * @param {string} id
   */
  async function know(id) {
    const session = sessions.get(id) ?? {}
    sessions.set(id, session)
    if (!session.announced) {
      const record = await getSession(id).catch(() => undefined)
      await (record?.parentID ? know(record.parentID) : daemon.locate())
      session.announced = !!record && !(await daemon.ask("session.get", record)).error
    }
    return session
  }

  return {
    ...daemon,
    /**
     * Readies the daemon for a hook: it hears of earlier events first, unless they are stuck.
     * @param {string} id
     */
    async ready(id) {
      await Promise.race([events, Bun.sleep(500)])
      return know(id)
    },
    /**
     * Throws if the prompt is refused. The host drops the error's text, so the reason is shown first.
     * @param {{prompted?: boolean}} session
     * @param {string} hook
     * @param {object} payload
     * @param {(reply: Tmpolicy.Reply) => Promise<unknown>} show
     */
    async prompt(session, hook, payload, show) {
      const first = !session.prompted
      session.prompted = true
      const reply = await daemon.ask(hook, { ...payload, first })
      await show({ tell: [reply.tell, reply.deny].filter(Boolean).join("\n") })
      if (reply.deny) throw new Error(reply.deny)
      return reply
    },
    /**
     * Forwards events in order, for this folder's sessions. A server may serve others too.
     * @param {{type: string}} event
     * @param {string | undefined} id
     * @param {string | undefined} [folder]
     * @param {string | undefined} [child]
     */
    forward(event, id, folder, child) {
      if (!id || !(sessions.has(id) || folder === directory)) return
      events = events.then(async () => {
        if (child) await know(child)
        await daemon.ask("event", event)
        if (event.type === "session.deleted") sessions.delete(id)
      })
    },
    /** @param {() => AsyncIterable<Tmpolicy.SessionRecord[]>} pages */
    async hydrate(pages) {
      await events
      for await (const data of pages()) await daemon.ask("setup.session.list", { data })
    },
    /**
     * With no answer, a request goes on with the session's last edits.
     * @param {{edits?: Tmpolicy.Edits}} session
     * @param {string} hook
     * @param {unknown} payload
     * @param {string | undefined} opening
     * @returns {Promise<Tmpolicy.Edits>}
     */
    async edits(session, hook, payload, opening) {
      const reply = await daemon.ask(hook, payload)
      if (reply.deny) throw new Error(reply.deny)
      if (reply.remove) return (session.edits = { ...reply, remove: reply.remove, insert: reply.insert ?? [] })
      const last = session.edits
      return { remove: last?.remove ?? {}, notes: last?.notes, redacted: last?.redacted, insert: last && last.opening === opening ? last.insert : [] }
    },
  }
}

/**
 * Returns a value with some of its strings replaced. Objects and lists are copied, since the host may have frozen them.
 * @template T
 * @param {T} value
 * @param {Record<string, string> | undefined} redacted
 * @returns {T}
 */
function replacing(value, redacted) {
  if (!redacted) return value
  return JSON.parse(JSON.stringify(value), (_, part) => (hasSecret(part, redacted) ? redacted[part.toWellFormed()] : part))
}

/** @type {(text: unknown, redacted: Record<string, string> | undefined) => boolean} The daemon has mended any broken character. */
const hasSecret = (text, redacted) => typeof text === "string" && Object.hasOwn(redacted ?? {}, text.toWellFormed())

const FORWARDED = /^session\.(created|deleted|idle|error|step\.ended|execution\.(succeeded|failed|interrupted))$/
const text = (/** @type {string} */ words) => [{ type: "text", text: words }]
const textParts = (/** @type {Tmpolicy.Part[]} */ parts) => parts.filter((part) => part.type === "text")
/** @type {(urls: (string | undefined)[]) => string[]} The files among a prompt's attachments, without any range of lines. */
const localFiles = (urls) => urls.flatMap((url) => (url?.startsWith("file:") ? [url.split("?")[0]] : []))
