"""The code that runs in Lambda. `api.handle` and `notifier.handle` are its handlers."""
