"""Language models: one file for each kind, and one door, `service.Models`, that guards consent and cost."""
