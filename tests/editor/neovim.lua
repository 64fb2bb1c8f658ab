-- Types into a rulebook as an author would, and writes what the editor was told to told.json.
local told = {}
local client = vim.lsp.start_client({ name = "odds", cmd = { vim.env.PYTHON, "-m", "cli", "lsp" }, root_dir = vim.fn.getcwd() })
vim.lsp.buf_attach_client(0, client)

local function shown(wanted)
  vim.wait(60000, function()
    local first = vim.diagnostic.get(0)[1]
    return first ~= nil and first.message:find(wanted, 1, true) ~= nil
  end)
  return vim.tbl_map(function(found) return { found.lnum, found.col, found.end_col, found.message } end, vim.diagnostic.get(0))
end

local function ask(method, line, character)
  local at = { textDocument = vim.lsp.util.make_text_document_params(), position = { line = line, character = character } }
  return vim.lsp.buf_request_sync(0, "textDocument/" .. method, at, 60000)[client].result
end

told.opened = shown("skil")
vim.api.nvim_buf_set_lines(0, 1, 2, true, { 'rule blow(skill) "🎲": hits(skill) and 6 / skill > 1' })
vim.wait(60000, function() return #vim.diagnostic.get(0) == 0 end)
told.typed = #vim.diagnostic.get(0)
told.hover = ask("hover", 1, 24).contents.value
told.definition = ask("definition", 1, 24).uri
told.completion = vim.tbl_map(function(item) return item.label end, ask("completion", 1, 24))
told.tokens = vim.list_slice(ask("semanticTokens/full", 0, 0).data, 1, 10)
vim.cmd("write")
told.saved = shown("0")
vim.fn.writefile({ vim.fn.json_encode(told) }, "told.json")
vim.lsp.stop_client(client)
vim.cmd("quit")
