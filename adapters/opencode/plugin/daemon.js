// The tmpolicy plugin for OpenCode v2 and v1. `tmpolicy install opencode` writes this file.
// It forwards the host's payloads to the daemon and carries out the edits that come back.
// It decides nothing, and never touches a payload that holds the provider's key.
// @ts-check

const CLIENT = ["tmpolicy", "hook"]
const DEADLINE_MS = 5000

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
     * Throws if the call is refused. The reply may have a question, and new arguments.
     * @param {unknown} payload
     */
    async gate(payload) {
      const reply = await ask("tool.execute.before", payload)
      if (reply.deny) throw new Error(reply.deny)
      if (reply.error && !place?.fails_open) {
        throw new Error(`tmpolicy: this call could not be checked (${reply.error}). Run \`tmpolicy doctor\`.`)
      }
      return reply
    },
  }
}
