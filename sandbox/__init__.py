"""Train and test tool-calling agents on stateful mock apps."""
