-- LSR in Neovim 0.12 or later. `lsr` must be on PATH.
vim.lsp.config("lsr", {
  cmd = { "lsr", "serve" },
  filetypes = { "python" },
  root_markers = { "pyproject.toml", ".git" },
})
vim.lsp.enable("lsr")
vim.lsp.inline_completion.enable()

-- Tab accepts a suggestion.
vim.keymap.set("i", "<Tab>", function()
  return vim.lsp.inline_completion.get() and "" or "<Tab>"
end, { expr = true })

-- :LsrGenerate writes the function at the cursor, once a body passes its tests.
vim.api.nvim_create_user_command("LsrGenerate", function()
  vim.lsp.buf.code_action({
    filter = function(action) return action.title == "Generate function with LSR" end,
    apply = true,
  })
end, {})
