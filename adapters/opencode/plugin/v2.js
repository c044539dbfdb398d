// v2 can show the user a text only as the description of a message. This is that message, and no request carries it.
const SHOWN_ONLY = "(tmpolicy showed the user a message.)"

/** @param {V2.Context} ctx */
async function setup(ctx) {
  if (!ctx.session) return // v1 calls this too, with next to nothing
  const directory = ctx.location.directory
  const policy = govern(directory, (sessionID) => ctx.session.get({ sessionID }))
  /** Calls that have had no `execute.after`, which does not fire for one that the host refuses. */
  const unanswered = new Set()
  /** @type {Map<string | undefined, {model?: object, text?: string}>} What each running session's last step used and said. */
  const steps = new Map()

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
    const { redacted } = await policy.prompt(session, "session.prompt", payload, (reply) => show(sessionID, reply))
    if (redacted) prompt.text = replacing(prompt.text, redacted)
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
        messages: messages.map(({ id, role, content }, i) => ({ id, role, content: i === 0 ? textParts(content) : undefined })),
        texts: messages.map(({ role, content }) => (role === "user" ? textParts(content).map((part) => part.text) : [])),
      }, messages[0]?.id)
      for (const [i, message] of messages.entries()) {
        if (message.role === "user" && message.content.some((part) => hasSecret(part.text, edits.redacted))) {
          messages[i] = { ...message, content: message.content.map((part) => (part.type === "text" ? replacing(part, edits.redacted) : part)) }
        }
      }
      const removed = Object.entries(edits.remove).filter(([tool]) => tool in tools)
        .map(([tool, rule]) => ({ tool, rule, bytes: new Blob([tool, JSON.stringify(tools[tool])]).size }))
      for (const { tool } of removed) delete tools[tool]
      if (edits.notes) request.system.push(...text(edits.notes))
      for (const advice of edits.insert) messages.splice(advice.at, 0, { role: "user", content: text(advice.text) })
      if (edits.keep) messages.push({ role: "user", content: text(edits.keep) })
      if (edits.receipt) void policy.ask("applied", { receipt: edits.receipt, removed, offered: Object.keys(tools) })
    })
  }

  await ctx.session.hook("experimental.idle", async ({ sessionID }) => {
    await policy.ready(sessionID)
    const reply = await policy.ask("session.idle", { sessionID, text: steps.get(sessionID)?.text })
    await show(sessionID, reply)
    if (reply.deny) await ctx.session.synthetic({ sessionID, text: reply.deny })
  })

  await ctx.tool.hook("execute.before", async (call) => {
    const { sessionID, agent, messageID, id, tool, input } = call
    await policy.ready(sessionID)
    const { ask: question, args } = await policy.gate({ sessionID, agent, id, tool, input })
    if (args) call.input = args
    unanswered.add(id)
    if (!question) return
    await ctx.permission.assert({ sessionID, agent, action: "tmpolicy", resources: [question], source: { type: "tool", messageID, id } })
  })
  await ctx.permission.hook("evaluate", async (check) => {
    if (check.action === "tmpolicy") check.effect = "ask"
  })
  await ctx.tool.hook("execute.after", async (call) => {
    const { sessionID, agent, id, tool, input, status, error, result } = call
    unanswered.delete(id)
    // The model reads `content`, and a Code Mode script reads `output`.
    const outcome = { status, error: error?.message, result: { content: result?.content, output: result?.output } }
    const reply = await policy.ask("tool.execute.after", { sessionID, agent, id, tool, input, ...outcome })
    if (reply.redacted && result) call.result = { ...result, ...replacing(outcome.result, reply.redacted) }
    if (reply.redacted && error) error.message = replacing(error.message, reply.redacted)
    await show(sessionID, reply)
    await hideCodeModeTools(sessionID, agent) // an MCP server may have connected meanwhile
  })

  const stop = new AbortController()
  const listen = async () => {
    for await (const { type, data, location } of ctx.event.subscribe({ signal: stop.signal })) {
      const child = type === "session.tool.progress" ? data.metadata?.sessionID : undefined
      if (type === "session.step.started") steps.set(data.sessionID, { model: data.model })
      if (type === "session.text.ended") steps.set(data.sessionID, { ...steps.get(data.sessionID), text: data.text })
      if (type.startsWith("session.execution.")) steps.delete(data.sessionID)
      if (FORWARDED.test(type) || child || (type === "session.tool.failed" && unanswered.delete(data.id))) {
        const whole = type === "session.step.ended" ? { ...data, model: steps.get(data.sessionID)?.model } : data
        policy.forward(/** @type {V2.Event} */ ({ type, data: whole }), data.sessionID, (data.location ?? location)?.directory, child)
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
