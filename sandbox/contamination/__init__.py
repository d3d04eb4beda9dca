"""Whether a model has seen a suite, judged by its loss there and on a suite that it cannot have seen."""
