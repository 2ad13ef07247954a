"""Projects, standing rules, the sentence encoder, and the export and import of memories."""
