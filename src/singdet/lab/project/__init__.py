"""A project: params.yaml as typed settings, the runs that it asks for, and edits, `init` and `upgrade`."""
