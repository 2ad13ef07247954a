<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>local.afterword.Afterword</id>
  <name>Afterword</name>
  <summary>One memory for all your AI agents</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <project_license>MIT</project_license>
  <description>
    <p>
      Afterword reads the conversations with AI agents that you allow, proposes lasting facts beside your own words,
      and gives what you approve to all your agents. It needs no account, API key or model server.
    </p>
  </description>
  <launchable type="desktop-id">local.afterword.Afterword.desktop</launchable>
  <provides>
    <binary>afterword</binary>
    <binary>afterword-hook</binary>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
