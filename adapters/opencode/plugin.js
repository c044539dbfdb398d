// The tmpolicy plugin for OpenCode v2 and v1. `tmpolicy install opencode` writes this file.
// It forwards the host's payloads to the daemon and carries out the edits that come back.
// It decides nothing, and never touches a payload that holds the provider's key.
// @ts-check

const CLIENT = ["tmpolicy", "hook"]
const DEADLINE_MS = 5000
const TOAST_MS = 30_000
const TOAST_DELAY_MS = 1000

/**
 * The way to the daemon, for one folder.
 * @param {string} directory
 */
function connect(directory) {
  /** @type {Tmpolicy.Place | undefined} */
  let place
  // A file that is shared through git may name a program that is elsewhere on this machine.
  const command = (/** @type {string} */ hook) => [...(Bun.which(CLIENT[0]) ? CLIENT : ["tmpolicy", "hook"]), "opencode", hook]
  const options = (/** @type {unknown} */ payload) => ({
    cwd: directory, stdin: new TextEncoder().encode(JSON.stringify(payload)), stderr: "ignore", timeout: DEADLINE_MS + 1000,
  })

  /**
   * The hook client starts the daemon if need be.
   * @type {Tmpolicy.Ask}
   */
  const viaClient = async (hook, payload) => new Response(Bun.spawn(command(hook), options(payload)).stdout).json()

  /** @type {Tmpolicy.Ask} */
  async function viaSocket(hook, payload) {
    if (!place?.socket) return viaClient(hook, payload)
    const signal = AbortSignal.timeout(DEADLINE_MS)
    try {
      const url = `http://tmpolicy/v1/hooks/opencode/${hook}?${place.query}`
      const response = await fetch(url, { unix: place.socket, method: "POST", body: JSON.stringify(payload), signal })
      return await response.json()
    } catch (error) {
      if (signal.aborted) throw error
      return viaClient(hook, payload)
    }
  }

  /** @type {Tmpolicy.Ask} */
  const ask = (hook, payload) => viaSocket(hook, payload).catch((error) => ({ error: String(error) }))

  return {
    ask,
    /** Asks the client for the socket and the policy folder, which may be new since the last session. */
    async locate() {
      const found = await viaClient("locate", {}).catch(() => undefined)
      place = found?.place ?? place
    },
    /** @type {(hook: string, payload: unknown) => Tmpolicy.Reply} */
    askNow(hook, payload) {
      try {
        return JSON.parse(String(Bun.spawnSync(command(hook), options(payload)).stdout))
      } catch (error) {
        return { error: String(error) }
      }
    },
    /**
     * Throws if the call is refused, and returns the question if it needs approval.
     * @param {unknown} payload
     */
    async gate(payload) {
      const reply = await ask("tool.execute.before", payload)
      if (reply.deny) throw new Error(reply.deny)
      if (reply.error && !place?.fails_open) {
        throw new Error(`tmpolicy: this call could not be checked (${reply.error}). Run \`tmpolicy doctor\`.`)
      }
      return reply.ask
    },
  }
}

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
      const { deny, tell } = await daemon.ask(hook, { ...payload, first })
      await show({ tell: [tell, deny].filter(Boolean).join("\n") })
      if (deny) throw new Error(deny)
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
      if (reply.remove) return (session.edits = { ...reply, remove: reply.remove, insert: reply.insert ?? [] })
      const last = session.edits
      return { remove: last?.remove ?? {}, notes: last?.notes, insert: last && last.opening === opening ? last.insert : [] }
    },
  }
}

const FORWARDED = /^session\.(created|deleted|idle|error|execution\.(succeeded|failed|interrupted))$/
// v2 can show the user a text only as the description of a message. This is that message, and no request carries it.
const SHOWN_ONLY = "(tmpolicy showed the user a message.)"
const text = (/** @type {string} */ words) => [{ type: "text", text: words }]
const textParts = (/** @type {Tmpolicy.Part[]} */ parts) => parts.filter((part) => part.type === "text")
/** @type {(urls: (string | undefined)[]) => string[]} The files among a prompt's attachments, without any range of lines. */
const localFiles = (urls) => urls.flatMap((url) => (url?.startsWith("file:") ? [url.split("?")[0]] : []))

/** @param {V2.Context} ctx */
async function setup(ctx) {
  if (!ctx.session) return // v1 calls this too, with next to nothing
  const directory = ctx.location.directory
  const policy = govern(directory, (sessionID) => ctx.session.get({ sessionID }))
  /** Calls that have had no `execute.after`, which does not fire for one that the host refuses. */
  const unanswered = new Set()

  /**
   * Code Mode tools are hidden through the session's permissions, which the host reads before `context`.
   * @param {string} sessionID
   * @param {string} [agent]
   */
  async function hideCodeModeTools(sessionID, agent) {
    try {
      const [record, registered] = await Promise.all([ctx.session.get({ sessionID }), ctx.tool.list()])
      agent ??= record.agent ?? (await ctx.agent.list()).data[0]?.id // the default comes first
      const tools = registered.map(({ id, options }) => ({ id, options }))
      const { permissions } = await policy.ask("tool.list", { sessionID, agent, permissions: record.permissions, tools })
      if (permissions) await ctx.session.update({ sessionID, permissions })
    } catch {
      // They stay listed, and calls to them are refused all the same.
    }
  }

  /** @type {(sessionID: string, reply: Tmpolicy.Reply) => Promise<unknown>} */
  const show = async (sessionID, { tell }) =>
    tell && ctx.session.synthetic({ sessionID, text: SHOWN_ONLY, description: tell, resume: false }).catch(() => {})

  await ctx.session.hook("prompt", async ({ sessionID, prompt }) => {
    const session = await policy.ready(sessionID)
    await hideCodeModeTools(sessionID)
    const payload = { sessionID, prompt: { text: prompt.text }, files: localFiles((prompt.files ?? []).map(({ uri }) => uri)) }
    await policy.prompt(session, "session.prompt", payload, (reply) => show(sessionID, reply))
  })

  for (const hook of /** @type {const} */ (["context", "compaction", "generate"])) {
    await ctx.session.hook(hook, async (request) => {
      const { sessionID, agent, tools, messages } = request
      for (let i = messages.length - 1; i >= 0; i--) {
        if (messages[i].role === "user" && messages[i].content[0]?.text === SHOWN_ONLY) messages.splice(i, 1)
      }
      const edits = await policy.edits(await policy.ready(sessionID), `session.${hook}`, {
        sessionID, agent,
        tools: Object.fromEntries(Object.keys(tools).map((name) => [name, {}])),
        messages: messages.map(({ id, content }, i) => ({ id, content: i === 0 ? textParts(content) : undefined })),
      }, messages[0]?.id)
      const removed = Object.entries(edits.remove).filter(([tool]) => tool in tools)
        .map(([tool, rule]) => ({ tool, rule, bytes: new Blob([tool, JSON.stringify(tools[tool])]).size }))
      for (const { tool } of removed) delete tools[tool]
      if (edits.notes) request.system.push(...text(edits.notes))
      for (const advice of edits.insert) messages.splice(advice.at, 0, { role: "user", content: text(advice.text) })
      if (edits.keep) messages.push({ role: "user", content: text(edits.keep) })
      if (edits.receipt) void policy.ask("applied", { receipt: edits.receipt, removed, offered: Object.keys(tools) })
    })
  }

  await ctx.tool.hook("execute.before", async ({ sessionID, agent, messageID, id, tool, input }) => {
    await policy.ready(sessionID)
    const question = await policy.gate({ sessionID, agent, id, tool, input })
    unanswered.add(id)
    if (!question) return
    await ctx.permission.assert({ sessionID, agent, action: "tmpolicy", resources: [question], source: { type: "tool", messageID, id } })
  })
  await ctx.permission.hook("evaluate", async (check) => {
    if (check.action === "tmpolicy") check.effect = "ask"
  })
  await ctx.tool.hook("execute.after", async ({ sessionID, agent, id, tool, input, status, error, result }) => {
    unanswered.delete(id)
    const outcome = { status, error: error?.message, result: { content: result?.content } }
    await show(sessionID, await policy.ask("tool.execute.after", { sessionID, agent, id, tool, input, ...outcome }))
    await hideCodeModeTools(sessionID, agent) // an MCP server may have connected meanwhile
  })

  const stop = new AbortController()
  const listen = async () => {
    for await (const { type, data, location } of ctx.event.subscribe({ signal: stop.signal })) {
      const child = type === "session.tool.progress" ? data.metadata?.sessionID : undefined
      if (FORWARDED.test(type) || child || (type === "session.tool.failed" && unanswered.delete(data.id))) {
        policy.forward(/** @type {V2.Event} */ ({ type, data }), data.sessionID, (data.location ?? location)?.directory, child)
      }
    }
  }
  // The host ends the stream at an event that is not JSON, such as any tool's progress with an undefined field.
  const keepListening = () => listen().catch(() => stop.signal.aborted || setTimeout(keepListening))
  keepListening()
  policy.hydrate(async function* () {
    for (let page = await ctx.session.list({ directory }); page.data.length > 0; page = await ctx.session.list({ cursor: page.cursor.next })) {
      yield page.data
      if (!page.cursor.next) return
    }
  }).catch(() => {})
  return () => stop.abort()
}

/**
 * @param {V1.Context} ctx
 * @returns {Promise<Partial<V1.Hooks>>}
 */
async function server({ client, directory }) {
  // A user's copy of this file and a project's both load, and each edit must be made once.
  const governed = (globalThis.tmpolicyGoverned ??= new WeakSet())
  if (governed.has(client)) return {}
  governed.add(client)

  const policy = govern(directory, async (id) => (await client.session.get({ path: { id } })).data)
  /** @type {Set<string>} */
  const toolsSeen = new Set()
  /** @type {Map<string, Tmpolicy.Edits>} The edits of each session's request under way. */
  const planned = new Map()
  const compacting = new Set()
  /** @type {Promise<V1.Agent[]> | undefined} */
  let sideAgents
  // Titles and summaries go through the same hooks, under the same session id.
  const side = () => (sideAgents ??= client.app.agents().then(({ data = [] }) => data.filter((agent) => agent.native && agent.hidden), () => []))

  /** @type {(reply: Tmpolicy.Reply) => Promise<unknown>} */
  const show = async ({ tell }) =>
    tell && client.tui.showToast({ body: { message: tell, variant: "warning", duration: TOAST_MS } }).catch(() => {})

  // Awaiting the list here would block start-up.
  policy.hydrate(async function* () { yield (await client.session.list()).data ?? [] }).catch(() => {})

  return {
    async event({ event }) {
      const { sessionID, info, part } = event.properties
      if (event.type === "session.deleted" && info) planned.delete(info.id)
      const child = part?.state?.status === "running" ? part.state.metadata?.sessionId : undefined
      if (FORWARDED.test(event.type) || child || part?.state?.status === "error") {
        policy.forward(event, sessionID ?? info?.id, info?.directory, child)
      }
    },
    async "chat.message"({ sessionID }, { message, parts }) {
      const session = await policy.ready(sessionID)
      const output = { message: { sessionID, agent: message.agent }, parts: textParts(parts) }
      // The host shows one toast at a time, and answers a refusal with one of its own.
      const showLast = async (/** @type {Tmpolicy.Reply} */ reply) => setTimeout(() => show(reply), TOAST_DELAY_MS)
      await policy.prompt(session, "chat.message", { output, files: localFiles(parts.map(({ url }) => url)) }, showLast)
    },
    async "experimental.chat.messages.transform"(_, { messages }) {
      const user = messages.findLast(({ info }) => info.role === "user")?.info
      if (!user || compacting.delete(user.sessionID)) return
      if (toolsSeen.size === 0) for (const id of (await client.tool.ids().catch(() => undefined))?.data ?? []) toolsSeen.add(id)
      const edits = await policy.edits(await policy.ready(user.sessionID), "experimental.chat.messages.transform", {
        tools: [...toolsSeen],
        output: {
          messages: messages.map(({ info: { id, sessionID, role, agent, summary }, parts }) =>
            ({ info: { id, sessionID, role, agent, summary: summary === true }, parts: summary === true ? textParts(parts) : [] })),
        },
      }, messages[0].info.id)
      planned.set(user.sessionID, { ...edits, decided: new Set(toolsSeen) })
      for (const [i, advice] of edits.insert.entries()) {
        messages.splice(advice.at, 0, { info: { ...user, id: `${user.id}-tmpolicy-${i}` }, parts: text(advice.text) })
      }
    },
    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      const notes = sessionID && planned.get(sessionID)?.notes
      if (!notes || (await side()).some(({ prompt }) => prompt && system[0].startsWith(prompt))) return
      system[system.length - 1] += `\n\n${notes}` // some servers refuse a second system message
    },
    async "chat.params"({ sessionID, agent, message }) {
      const edits = planned.get(sessionID)
      if (!edits || (await side()).some(({ name }) => name === agent)) return
      /** @type {{removed: {tool: string, rule: string}[], offered: string[]}} */
      const applied = { removed: [], offered: [] }
      // The host looks each tool up in `message.tools`, and that is the only sight of its list.
      const verdicts = new Proxy({}, {
        get(_, tool) {
          if (typeof tool !== "string" || tool === "toJSON") return undefined
          if (!edits.decided?.has(tool) && edits.receipt) {
            toolsSeen.add(tool)
            Object.assign(edits.remove, policy.askNow("tool.offered", { sessionID, tools: [tool] }).remove)
          }
          if (applied.removed.length + applied.offered.length === 0 && edits.receipt) {
            queueMicrotask(() => policy.ask("applied", { receipt: edits.receipt, ...applied }))
          }
          if (!Object.hasOwn(edits.remove, tool)) return void applied.offered.push(tool)
          applied.removed.push({ tool, rule: edits.remove[tool] })
          return false
        },
      })
      const switchedOff = Object.entries(message.tools ?? {}).filter(([, on]) => !on)
      message.tools = Object.setPrototypeOf(Object.fromEntries(switchedOff), verdicts)
    },
    async "experimental.session.compacting"({ sessionID }, { context }) {
      await policy.ready(sessionID)
      compacting.add(sessionID)
      const { keep, receipt } = await policy.ask("experimental.session.compacting", { input: { sessionID } })
      if (!keep) return
      context.push(keep)
      void policy.ask("applied", { receipt })
    },
    async "experimental.compaction.autocontinue"({ sessionID }) {
      compacting.delete(sessionID)
    },
    async "tool.execute.before"(input, { args }) {
      await policy.ready(input.sessionID)
      await policy.gate({ input, output: { args: args ?? {} } })
    },
    async "tool.execute.after"(input, output) {
      await show(await policy.ask("tool.execute.after", { input, output: { output: output?.output, content: output?.content && textParts(output.content) } }))
    },
  }
}

export default { id: "tmpolicy", setup, server }
