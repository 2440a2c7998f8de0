from lsr.source.edit import edits_for
from lsr.workspace.saving import Change, write_all


def write(path, function, program):
    write_all([Change(path, function.module.original, edits_for(function, program))])
