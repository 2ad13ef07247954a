// The part that both plug-ins share. It runs afterword-hook as Claude Code would, so all rules stay in Afterword.
import { spawn } from "node:child_process";

const HOOK_MILLISECONDS = 3000;
const MAX_CONVERSATIONS = 200;

// Resolves to the text for the model, or to "" whatever goes wrong.
function runHook(event) {
  return new Promise((resolve) => {
    const options = { stdio: ["pipe", "pipe", "ignore"], timeout: HOOK_MILLISECONDS, windowsHide: true };
    const child = spawn(HOOK[0], HOOK.slice(1), options);
    const chunks = [];
    child.on("error", () => resolve(""));
    child.stdin.on("error", () => {});
    child.stdout.on("data", (chunk) => chunks.push(chunk));
    child.on("close", () => resolve(Buffer.concat(chunks).toString()));
    child.stdin.end(JSON.stringify(event));
  })
    .then((output) => JSON.parse(output).hookSpecificOutput.additionalContext)
    .catch(() => "");
}

// Text in the system prompt is never stored, so it is held here and added to each request.
class Conversations {
  #held = new Map();

  async prompt(session_id, cwd, prompt) {
    await this.text(session_id, cwd);
    const found = await runHook({ hook_event_name: "UserPromptSubmit", session_id, cwd, prompt });
    if (found) this.#held.get(session_id)?.push(found);
  }

  async text(session_id, cwd) {
    // Nothing is held after a restart or a compaction, so the ledger starts afresh too.
    const parts = this.#held.get(session_id) ?? [
      runHook({ hook_event_name: "SessionStart", source: "clear", session_id, cwd }),
    ];
    this.#held.delete(session_id);
    this.#held.set(session_id, parts);
    if (this.#held.size > MAX_CONVERSATIONS) this.drop(this.#held.keys().next().value);
    return (await Promise.all(parts)).filter(Boolean).join("\n");
  }

  drop(session_id) {
    this.#held.delete(session_id);
  }

  async wake(hook_event_name, session_id, cwd) {
    await runHook({ hook_event_name, session_id, cwd });
  }
}
