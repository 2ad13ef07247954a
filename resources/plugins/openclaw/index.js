// Other people read and write in these chats, so they get none of the person's memory.
const SHARED = /:(group|channel|room|direct|dm):/;
const INCOGNITO = /:incognito-/;
const OUR_TOOL = /^(mcp__)?afterword__/;
const OUR_WRITING_TOOL = /__(remember|forget)$/;

const conversations = new Conversations();

function isPrivateChat({ sessionId, sessionKey = "" }) {
  return Boolean(sessionId) && !SHARED.test(sessionKey) && !INCOGNITO.test(sessionKey);
}

function waking(name) {
  return async (_, context) => {
    if (isPrivateChat(context)) await conversations.wake(name, context.sessionId, context.workspaceDir);
  };
}

function guardTool({ toolName }, { sessionKey = "", requester }) {
  if (!OUR_TOOL.test(toolName)) return;
  if (process.env.AFTERWORD_GRANT) {
    // OpenClaw does not hand it on to MCP servers, which would then use the standing grant.
    return { block: true, blockReason: "Under `afterword run`, OpenClaw gets memory through its plug-in only." };
  }
  if (SHARED.test(sessionKey) && requester?.senderIsOwner !== true) {
    return { block: true, blockReason: "In a shared chat, only the owner may use their memory." };
  }
  if (INCOGNITO.test(sessionKey) && OUR_WRITING_TOOL.test(toolName)) {
    return { block: true, blockReason: "An incognito chat changes no memory." };
  }
}

export default {
  id: "afterword",
  name: "Afterword",
  register(api) {
    api.on("before_prompt_build", async (event, context) => {
      if (!isPrivateChat(context)) return;
      const { sessionId, workspaceDir, trigger = "user" } = context;
      if (trigger === "user") {
        await conversations.prompt(sessionId, workspaceDir, event.currentUserMessage ?? event.prompt);
      }
      const text = await conversations.text(sessionId, workspaceDir);
      if (text) return { appendSystemContext: text };
    });
    api.on("before_tool_call", guardTool);
    api.on("agent_end", waking("Stop"));
    api.on("before_compaction", waking("PreCompact"));
    api.on("after_compaction", (_, { sessionId }) => conversations.drop(sessionId));
    api.on("session_end", async (event, context) => {
      conversations.drop(event.sessionId);
      await waking("SessionEnd")(event, { ...event, ...context });
    });
  },
};
