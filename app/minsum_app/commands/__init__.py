"""One module a command. Its `run` takes the options that `minsum_app.cli` defines."""
