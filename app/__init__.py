"""The service: settings, SQL, job state, the HTTP API and the command line."""
