// `huddle init` wrote this file, and `huddle uninit` removes it.
// It passes OpenCode's events to `huddle hook`, and its answers back. If that fails, the agent goes on.
import { spawn } from "node:child_process"

const settings = {}

// `opencode run` exits when its turn ends, and an ACP editor starts every turn itself.
const attended = !process.argv.some((arg) => arg === "run" || arg === "acp")

// The status with which a waiting hook asks for a new turn.
const wakeStatus = 2

// runHook never rejects. It resolves to the hook's exit status and output.
function runHook(payload, args, options) {
  return new Promise((resolve) => {
    const result = { stdout: "", stderr: "" }
    const [program, ...rest] = settings.command
    const child = spawn(program, [...rest, ...args], { windowsHide: true, ...options })
    child.on("error", () => resolve(result))
    child.on("close", (status) => resolve({ ...result, status }))
    child.stdout.setEncoding("utf8").on("data", (text) => (result.stdout += text))
    child.stderr.setEncoding("utf8").on("data", (text) => (result.stderr += text))
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify(payload))
  }).catch(() => ({}))
}

function parseAnswer(text) {
  try {
    return JSON.parse(text) ?? {}
  } catch {
    return {}
  }
}

const joinTexts = (...texts) => texts.filter(Boolean).join("\n")

export const Huddle = async ({ client, directory }) => {
  const sessions = new Map()
  const beforeTool = new RegExp(settings.beforeTool)
  let waiting = new AbortController()
  let latest // the session that was prompted last, which is the only one that is woken

  // sessionOf returns what is known of a session. A subagent's session has a parent.
  async function sessionOf(id) {
    if (!sessions.has(id)) {
      const found = await client.session.get({ path: { id } }).catch(() => undefined)
      const parent = found?.data?.parentID
      const root = parent ? (await sessionOf(parent)).root : id
      if (!sessions.has(id)) sessions.set(id, { id, root, isSubagent: root !== id, source: "startup" })
    }
    return sessions.get(id)
  }

  function payloadOf(session, event, fields) {
    const agent = session.isSubagent ? session.id : undefined
    return { hook_event_name: event, session_id: session.root, agent_id: agent, cwd: directory, attended, ...fields }
  }

  // send reports an event and returns the answer. A session's events go one at a time, because
  // OpenCode does not wait for the handlers of some.
  async function send(session, event, fields) {
    const run = () => runHook(payloadOf(session, event, fields), [], { timeout: settings.timeout })
    session.sending = Promise.resolve(session.sending).then(run)
    const answer = parseAnswer((await session.sending).stdout)
    if (answer.systemMessage) {
      client.tui.showToast({ body: { message: answer.systemMessage, variant: "warning" } }).catch(() => {})
    }
    const specific = answer.hookSpecificOutput
    return { context: specific?.additionalContext, hold: specific?.permissionDecisionReason, next: answer.reason }
  }

  // brief returns the briefing if one is due, as it is at first and after compaction.
  async function brief(session) {
    const { source } = session
    if (!source) return
    session.source = undefined
    if (session.isSubagent) return (await send(session, "SubagentStart", { agent_type: session.turn?.agent })).context
    return (await send(session, "SessionStart", { source })).context
  }

  // startTurn keeps the session's agent and model. Otherwise a turn in plan mode would go on in build mode.
  function startTurn(session, text) {
    const body = { ...session.turn, parts: [{ type: "text", text }] }
    return client.session.promptAsync({ path: { id: session.id }, body }).catch(() => {})
  }

  async function awaitWake(session) {
    const { status, stderr } = await runHook(payloadOf(session, "Stop"), ["--wait"], { signal: waiting.signal })
    if (status === wakeStatus && stderr) await startTurn(session, settings.prefix + stderr)
  }

  async function endTurn(session) {
    if (!session.busy) return // A turn that fails goes idle twice.
    const { error, lastText, continued } = session
    Object.assign(session, { busy: false, error: undefined, lastText: undefined, continued: false })
    if (session.isSubagent) {
      session.source = "startup" // Its parent can resume it.
      return send(session, "SubagentStop")
    }
    const { next } = await send(session, "Stop", {
      last_assistant_message: lastText,
      stop_hook_active: continued,
      error: error && { name: error.name, message: error.data?.message, status: error.data?.statusCode },
    })
    if (next) {
      session.continued = true
      await startTurn(session, next)
    } else if (attended && !error && session === latest && !session.busy) {
      void awaitWake(session) // It can take hours, so the event is done with first.
    }
  }

  async function endSession(session) {
    sessions.delete(session.id)
    if (session === latest) waiting.abort()
    await (session.isSubagent ? session.sending : send(session, "SessionEnd"))
  }

  function askUser(session, tool, input) {
    return send(session, "PermissionRequest", { tool_name: tool, tool_input: input })
  }

  const eventHandlers = {
    "session.idle": endTurn,
    "session.deleted": endSession,
    "session.error": (session, { error }) => (session.error = error),
    "session.compacted": (session) => Object.assign(session, { source: "compact", error: undefined }),
    "permission.asked": (session, { permission, patterns }) =>
      askUser(session, permission, { command: patterns?.join(", ") }),
    "question.asked": (session, { questions }) => askUser(session, "question", { questions }),
  }

  return {
    event: async ({ event: { type, properties } }) => {
      const session = sessions.get(properties?.sessionID ?? properties?.info?.id)
      if (session) await eventHandlers[type]?.(session, properties)
    },

    "chat.message": async ({ sessionID, variant }, { message, parts }) => {
      const session = await sessionOf(sessionID)
      const { providerID, modelID } = message.model ?? {}
      session.turn = { agent: message.agent, model: { providerID, modelID }, variant }
      session.busy = true
      let text = await brief(session)
      if (!session.isSubagent) {
        latest = session
        waiting.abort()
        waiting = new AbortController()
        const typed = parts.filter((part) => part.type === "text" && !part.synthetic).map((part) => part.text)
        text = joinTexts(text, (await send(session, "UserPromptSubmit", { prompt: joinTexts(...typed) })).context)
      }
      if (text) {
        const id = `${parts.at(-1)?.id ?? `prt_${message.id}`}h` // Parts are ordered by id.
        parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
      }
    },

    "tool.execute.before": async ({ sessionID, tool }, { args }) => {
      if (!beforeTool.test(tool)) return
      const { hold } = await send(await sessionOf(sessionID), "PreToolUse", { tool_name: tool, tool_input: args })
      if (hold) throw new Error(hold)
    },

    "tool.execute.after": async ({ sessionID, tool, args }, result) => {
      if (!result) return // A subtask that fails has none.
      const session = await sessionOf(sessionID)
      if (session.busy === false) return // A tool that the user interrupts ends after its turn.
      const briefing = await brief(session)
      const { context } = await send(session, "PostToolUse", { tool_name: tool, tool_input: args })
      const text = joinTexts(briefing, context)
      if (!text) return
      if (Array.isArray(result.content)) {
        result.content.unshift({ type: "text", text }) // OpenCode cuts off the end of an MCP tool's long result.
      } else {
        result.output = `${result.output}\n\n${text}`
      }
    },

    "experimental.text.complete": async ({ sessionID }, { text }) => {
      const session = sessions.get(sessionID)
      if (session) session.lastText = text
    },

    "shell.env": async ({ sessionID }, { env }) => {
      if (sessionID) env[settings.sessionVariable] = sessionID
    },

    dispose: async () => {
      await Promise.all([...sessions.values()].map(endSession))
    },
  }
}
