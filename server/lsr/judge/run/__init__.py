"""Quick, instrumented runs of a function's tests, and their verdicts.

`worker` and `process` are the server's end of a sandbox. `runner` makes the requests for one
function, from a `snapshot` of its texts. `suite` gives a verdict on a body, through a `warm`
session where that is sound, and `cache` keeps a suite while its basis stays the same.

It may use the rest of `judge`, `workspace`, `source`, `core`, and the sandbox's `messages` and
`channel`.
"""
