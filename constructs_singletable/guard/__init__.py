"""The custom resource that calls the core's guard during a deployment."""
