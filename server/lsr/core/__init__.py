"""Types, protocols, settings and errors that the other parts share."""
