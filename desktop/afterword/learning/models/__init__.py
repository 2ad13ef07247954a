"""Language models, one file for each kind. Every call goes through `service.Models`, which checks consent and cost."""
