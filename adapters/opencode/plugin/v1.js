const TOAST_MS = 30_000
const TOAST_DELAY_MS = 1000

/** @type {(info: V1.Info, part: Tmpolicy.Part) => string | undefined} What no hook on a result has seen: an attachment or an error. */
const unredactedText = (info, part) => part.state?.error ?? (info.role === "user" ? part.text : undefined)

/** @type {(messages: V1.Message[], redacted: Record<string, string> | undefined) => void} */
function redactV1(messages, redacted) {
  for (const message of messages) {
    message.parts = message.parts.map((part) => (hasSecret(unredactedText(message.info, part), redacted) ? replacing(part, redacted) : part))
  }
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
      const isReply = event.type === "message.updated" && info?.time?.completed
      if (FORWARDED.test(event.type) || child || isReply || part?.state?.status === "error") {
        policy.forward(event, sessionID ?? info?.id, info?.directory, child)
      }
    },
    async "chat.message"({ sessionID }, { message, parts }) {
      const session = await policy.ready(sessionID)
      const output = { message: { sessionID, agent: message.agent }, parts: textParts(parts) }
      // The host shows one toast at a time, and answers a refusal with one of its own.
      const showLast = async (/** @type {Tmpolicy.Reply} */ reply) => setTimeout(() => show(reply), TOAST_DELAY_MS)
      const { model, redacted } = await policy.prompt(session, "chat.message", { output, files: localFiles(parts.map(({ url }) => url)) }, showLast)
      for (const part of textParts(parts)) part.text &&= replacing(part.text, redacted)
      const [providerID, ...modelID] = model?.split("/") ?? []
      if (modelID.length > 0) message.model = { providerID, modelID: modelID.join("/") }
    },
    async "experimental.chat.messages.transform"(_, { messages }) {
      const user = messages.findLast(({ info }) => info.role === "user")?.info
      if (!user) return
      if (compacting.delete(user.sessionID)) return redactV1(messages, planned.get(user.sessionID)?.redacted)
      if (toolsSeen.size === 0) for (const id of (await client.tool.ids().catch(() => undefined))?.data ?? []) toolsSeen.add(id)
      const edits = await policy.edits(await policy.ready(user.sessionID), "experimental.chat.messages.transform", {
        tools: [...toolsSeen],
        texts: messages.map(({ info, parts }) => parts.map((part) => unredactedText(info, part)).filter(Boolean)),
        output: {
          messages: messages.map(({ info: { id, sessionID, role, agent, summary }, parts }) =>
            ({ info: { id, sessionID, role, agent, summary: summary === true }, parts: summary === true ? textParts(parts) : [] })),
        },
      }, messages[0].info.id)
      redactV1(messages, edits.redacted)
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
      const reply = await policy.gate({ input, output: { args: args ?? {} } })
      Object.assign(args ?? {}, reply.args)
    },
    async "tool.execute.after"(input, output) {
      const reply = await policy.ask("tool.execute.after", { input, output: { output: output?.output, content: output?.content && textParts(output.content) } })
      if (reply.redacted && output?.output) output.output = replacing(output.output, reply.redacted)
      if (reply.redacted && output?.content) output.content = replacing(output.content, reply.redacted)
      await show(reply)
    },
  }
}
