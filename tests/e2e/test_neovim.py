"""Headless Neovim with the configuration from the docs, and the real model."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.e2e.support import ROOT, program

pytestmark = pytest.mark.e2e

# Each step waits for its condition while Neovim's own loop runs, as it does for a user.
SCRIPT = """
local function text() return table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, false), "\\n") end
local function has_suggestion()
  local space = vim.api.nvim_get_namespaces()["nvim.lsp.inline_completion"]
  return space and #vim.api.nvim_buf_get_extmarks(0, space, 0, -1, {}) > 0
end
local steps = {
  { function() return #vim.lsp.get_clients({ bufnr = 0 }) > 0 end, ":LsrGenerate<CR>" },
  { function() return not text():find("NotImplemented") end, "Go<CR><C-u>def triple(x):<CR>return x *" },
  { function() return text():find("x %*$") and has_suggestion() end, "<Tab>" },
  { function() return not text():find("x %*$") end, "<Esc>:wq<CR>" },
}
vim.fn.timer_start(200, function()
  if steps[1] and steps[1][1]() then vim.api.nvim_input(table.remove(steps, 1)[2]) end
end, { ["repeat"] = -1 })
"""


def test_the_command_and_a_suggestion(doubling, real_model, own_home, tmp_path):
    (own_home / "config.toml").write_text(
        f"model = '{real_model}'\npython = '{sys.executable}'\nsuggestion_deadline = 30"
    )
    (tmp_path / "steps.lua").write_text(SCRIPT)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command = [
        program("nvim"),
        "--headless",
        "-n",
        "-i",
        "NONE",
        "-u",
        ROOT / "docs/neovim.lua",
        "m.py",
        "-S",
        tmp_path / "steps.lua",
    ]
    environment = {**os.environ, "PATH": path, "HOME": str(tmp_path)}
    subprocess.run(
        command,
        cwd=doubling.root,
        env=environment,
        stdin=subprocess.DEVNULL,
        check=True,
        timeout=120,
    )
    names = {}
    exec((doubling.root / "m.py").read_text(), names)
    assert (names["f"](21), names["triple"](2)) == (42, 6)
