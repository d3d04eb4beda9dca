"""The built-in apps. Each is a plugin like any other, found through the `sandbox.apis` entry points."""
