- id: lsr-status
  name: no test waits for a stub
  description: Fails while a test waits for a function that is not written. Needs `lsr` on PATH.
  entry: lsr status --check
  language: system
  types: [python]
  pass_filenames: false
