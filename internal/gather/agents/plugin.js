// Written by `hermes-sh init opencode`: has hermes-sh judge each tool call first.
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";

const program = "hermes-sh";
// This link is hermes-sh in the shell's place.
const shell = "";
// With this under the home folder, calls pass once the program is gone.
const waiver = "";
const goneMessage = "";

/**
 * @param {object} payload
 * @returns {Promise<string>} the hook's reply; rejected, with the reason, unless the call is allowed
 */
function judge(payload) {
  if (!existsSync(program)) {
    return existsSync(`${homedir()}/${waiver}`) ? Promise.resolve("") : Promise.reject(new Error(goneMessage));
  }
  return new Promise((resolve, reject) => {
    const child = spawn(program, ["hook", "opencode"]);
    let reply = "";
    let reason = "";
    child.stdout.on("data", (text) => (reply += text));
    child.stderr.on("data", (text) => (reason += text));
    child.stdin.on("error", reject);
    child.on("error", reject);
    child.on("close", (status) => {
      if (status === 0) resolve(reply);
      else reject(new Error(reason || "hermes-sh: blocked: the hook failed"));
    });
    child.stdin.end(JSON.stringify(payload));
  });
}

/** @typedef {{id: string, sessionID: string, messageID: string, type: string, text?: string, synthetic?: boolean}} Part */

/** @param {{directory: string}} context */
export const HermesSh = async ({ directory }) => {
  /** @type {Map<string, string>} the latest turn of each session */
  const turns = new Map();
  /** @type {Map<string, string>} the person's session, for each session of a subagent */
  const roots = new Map();
  /** @type {(sessionID: string) => object} */
  const senderOf = (sessionID) => {
    const root = roots.get(sessionID) ?? sessionID;
    const agent_id = root === sessionID ? undefined : sessionID;
    return { session_id: root, turn_id: turns.get(root), agent_id, cwd: directory };
  };
  return {
    /** @type {(settings: {shell?: string}) => Promise<void>} */
    config: async (settings) => {
      if (existsSync(shell)) settings.shell ??= shell;
    },
    /** @type {(input: {event: {type: string, properties: {info: {id: string, parentID?: string}}}}) => Promise<void>} */
    event: async ({ event }) => {
      if (event.type !== "session.created") return;
      const { id, parentID } = event.properties.info;
      if (parentID) roots.set(id, roots.get(parentID) ?? parentID);
    },
    /** @type {(input: {sessionID: string}, output: {parts: Part[]}) => Promise<void>} */
    "chat.message": async ({ sessionID }, { parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      if (roots.has(sessionID) || typed.length === 0) return;
      turns.set(sessionID, crypto.randomUUID());
      const reply = await judge({ ...senderOf(sessionID), prompt: typed.map((part) => part.text).join("\n") });
      const last = typed[typed.length - 1];
      if (reply) parts.push({ ...last, id: `${last.id}h`, text: JSON.parse(reply).context, synthetic: true });
    },
    /** @type {(input: {tool: string, sessionID: string}, output: {args: object}) => Promise<void>} */
    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      const reply = await judge({ ...senderOf(sessionID), tool_name: tool, tool_input: args });
      if (reply) Object.assign(args, JSON.parse(reply).input);
    },
    /** @type {(input: {tool: string, sessionID: string, args: object}, result?: {output?: string, content?: object[]}) => Promise<void>} */
    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      const tool_response = { output: result?.output, content: result?.content };
      const reply = await judge({ ...senderOf(sessionID), tool_name: tool, tool_input: args, tool_response });
      if (reply) Object.assign(result, JSON.parse(reply).result);
    },
  };
};
