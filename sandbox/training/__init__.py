"""The recipe behind `sandbox train`: fine-tuning and GRPO for a small model, and their measurement."""
