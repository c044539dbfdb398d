// The parts of Bun, of the two hosts and of the daemon's replies that plugin.js uses.

declare const Bun: {
  which(program: string): string | null
  sleep(ms: number): Promise<void>
  spawn(command: string[], options: object): { stdout: ReadableStream }
  spawnSync(command: string[], options: object): { stdout: Uint8Array }
}

declare var tmpolicyGoverned: WeakSet<object> | undefined

interface RequestInit {
  unix?: string
}

declare namespace Tmpolicy {
  type Ask = (hook: string, payload: unknown) => Promise<Reply>
  type Place = { socket: string; query: string; fails_open: boolean }
  type Part = { type: string; text?: string; url?: string; state?: { error?: string } }
  type SessionRecord = { id: string; parentID?: string; agent?: string; permissions?: object[] }
  type Edits = {
    remove: Record<string, string>
    insert: { at: number; text: string }[]
    notes?: string
    keep?: string
    opening?: string
    /** What stands in for each text that holds a secret. */
    redacted?: Record<string, string>
    receipt?: object
    /** In v1, the tools that `remove` has an answer for. */
    decided?: Set<string>
  }
  type Reply = Partial<Edits> & {
    error?: string
    deny?: string
    ask?: string
    args?: object
    model?: string
    tell?: string
    place?: Place
    permissions?: object[]
  }
}

declare namespace V2 {
  type Location = { directory: string }
  type Request = {
    sessionID: string
    agent: string
    system: Tmpolicy.Part[]
    messages: { id?: string; role: string; content: Tmpolicy.Part[] }[]
    tools: Record<string, object>
  }
  type Call = { sessionID: string; agent: string; messageID: string; id: string; tool: string; input: unknown }
  type Outcome = { status: string; error?: { message: string }; result?: { content?: Tmpolicy.Part[] | string; output?: unknown } }
  type Event = {
    type: string
    location?: Location
    data: { sessionID?: string; id?: string; location?: Location; metadata?: { sessionID?: string }; model?: object; text?: string }
  }
  interface Context {
    location: Location
    agent: { list(): Promise<{ data: { id: string }[] }> }
    event: { subscribe(options: { signal: AbortSignal }): AsyncIterable<Event> }
    permission: {
      hook(name: "evaluate", run: (check: { action: string; effect: string }) => Promise<void>): Promise<unknown>
      assert(check: { sessionID: string; agent: string; action: string; resources: string[]; source: object }): Promise<void>
    }
    session: {
      hook(name: "prompt", run: (event: { sessionID: string; prompt: { text: string; files?: { uri: string }[] } }) => Promise<void>): Promise<unknown>
      hook(name: "context" | "compaction" | "generate", run: (request: Request) => Promise<void>): Promise<unknown>
      hook(name: "experimental.idle", run: (event: { sessionID: string }) => Promise<void>): Promise<unknown>
      get(query: { sessionID: string }): Promise<Tmpolicy.SessionRecord>
      list(query: { directory?: string; cursor?: string }): Promise<{ data: Tmpolicy.SessionRecord[]; cursor: { next?: string } }>
      synthetic(message: { sessionID: string; text: string; description?: string; resume?: boolean }): Promise<unknown>
      update(change: { sessionID: string; permissions: object[] }): Promise<unknown>
    }
    tool: {
      hook(name: "execute.before", run: (call: Call) => Promise<void>): Promise<unknown>
      hook(name: "execute.after", run: (call: Call & Outcome) => Promise<void>): Promise<unknown>
      list(): Promise<{ id: string; options?: object }[]>
    }
  }
}

declare namespace V1 {
  type Agent = { name: string; native?: boolean; hidden?: boolean; prompt?: string }
  type Info = { id: string; sessionID: string; role: string; agent?: string; summary?: unknown; tools?: Record<string, boolean>; model?: object }
  type Message = { info: Info; parts: Tmpolicy.Part[] }
  type Call = { tool: string; sessionID: string; callID: string }
  type Event = {
    type: string
    properties: {
      sessionID?: string
      info?: { id: string; directory?: string; time?: { completed?: number } }
      part?: { state?: { status: string; metadata?: { sessionId?: string } } }
    }
  }
  interface Context {
    directory: string
    client: {
      app: { agents(): Promise<{ data?: Agent[] }> }
      tui: { showToast(toast: { body: { message: string; variant: string; duration: number } }): Promise<unknown> }
      tool: { ids(): Promise<{ data?: string[] }> }
      session: {
        get(query: { path: { id: string } }): Promise<{ data?: Tmpolicy.SessionRecord }>
        list(): Promise<{ data?: Tmpolicy.SessionRecord[] }>
      }
    }
  }
  type Hook<Input, Output = never> = (input: Input, output: Output) => Promise<void>
  type InSession = { sessionID: string }
  interface Hooks {
    event: Hook<{ event: Event }>
    "chat.message": Hook<InSession, { message: Info; parts: Tmpolicy.Part[] }>
    "chat.params": Hook<InSession & { agent: string; message: Info }>
    "experimental.chat.messages.transform": Hook<object, { messages: Message[] }>
    "experimental.chat.system.transform": Hook<Partial<InSession>, { system: string[] }>
    "experimental.session.compacting": Hook<InSession, { context: string[] }>
    "experimental.compaction.autocontinue": Hook<InSession>
    "tool.execute.before": Hook<Call, { args?: object }>
    "tool.execute.after": Hook<Call, { output?: string; content?: Tmpolicy.Part[] } | undefined>
  }
}
