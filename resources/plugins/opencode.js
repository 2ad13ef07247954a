export const Afterword = async ({ directory }) => {
  const conversations = new Conversations();
  return {
    "chat.message": async ({ sessionID }, { parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic).map((part) => part.text);
      await conversations.prompt(sessionID, directory, typed.join("\n"));
    },
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const text = sessionID && (await conversations.text(sessionID, directory));
      if (text) system.push(text);
    },
    "experimental.session.compacting": ({ sessionID }) => conversations.wake("PreCompact", sessionID, directory),
    event: async ({ event }) => {
      const session = event.properties?.sessionID ?? event.properties?.info?.id;
      if (event.type === "session.idle") await conversations.wake("Stop", session, directory);
      if (event.type === "session.compacted" || event.type === "session.deleted") conversations.drop(session);
    },
  };
};
