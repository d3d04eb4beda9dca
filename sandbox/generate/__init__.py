"""New episodes, and the audit that shows whether a reward can be gamed."""
