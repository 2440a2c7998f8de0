"""The files of a project, what reading them tells, and whether they have changed."""
