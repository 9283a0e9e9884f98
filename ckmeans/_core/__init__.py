"""The compiled engine. Python reaches it through `bindings` alone."""
