-- Edits the project of editor.rs as a user would. A scenario that fails ends Neovim with status 1.
local scenario, program, wgsl = unpack(arg)

-- The version of each file that the server has last spoken of.
local answered = {}

vim.filetype.add({ extension = { hlsl = "hlsl", wesl = "wesl", slang = "shaderslang" } })
vim.lsp.config("shader_kiln", {
  cmd = { program, "lsp" },
  filetypes = { "glsl", "hlsl", "shaderslang", "wgsl", "wesl", "ron" },
  root_markers = { "assets" },
  handlers = {
    ["textDocument/publishDiagnostics"] = function(failure, params, context)
      answered[vim.uri_to_bufnr(params.uri)] = params.version
      vim.lsp.diagnostic.on_publish_diagnostics(failure, params, context)
    end,
  },
})
vim.lsp.enable("shader_kiln")
vim.cmd("filetype on")

local function wait(what, is_done)
  if not vim.wait(60000, is_done, 10) then
    error(("waited in vain for %s: %s"):format(what, vim.inspect(vim.diagnostic.get())), 2)
  end
end

local function open(name)
  vim.cmd.edit(vim.fn.fnameescape("assets/" .. name))
  local buffer = vim.api.nvim_get_current_buf()
  wait("an answer about " .. name, function() return answered[buffer] ~= nil end)
  return buffer
end

-- Puts the cursor on the last place where some text stands, and gives that place.
local function go_to(text)
  vim.cmd("normal! G$")
  assert(vim.fn.search("\\V\\C" .. text, "bc") > 0, text)
  return vim.fn.line(".") - 1, vim.fn.col(".") - 1
end

local function press(keys)
  local buffer = vim.api.nvim_get_current_buf()
  vim.api.nvim_feedkeys(vim.keycode(keys), "ntx", false)
  wait("an answer to " .. keys, function()
    return answered[buffer] == vim.lsp.util.buf_versions[buffer]
  end)
end

local function expect_error(buffer, line, words)
  local found
  wait(("an error with %s in line %d"):format(words, line + 1), function()
    found = vim.iter(vim.diagnostic.get(buffer, { lnum = line })):find(function(diagnostic)
      return diagnostic.message:find(words, 1, true)
    end)
    return found ~= nil
  end)
  return found
end

local function expect_none()
  wait("no diagnostics", function() return #vim.diagnostic.get() == 0 end)
end

local function ask(method)
  local client = vim.lsp.get_clients({ bufnr = 0 })[1]
  local position = vim.lsp.util.make_position_params(0, client.offset_encoding)
  return assert(client:request_sync(method, position, 60000, 0).result, method .. " gave nothing")
end

local scenarios = {}

function scenarios.typing()
  for _, case in ipairs({
    { "a.frag", "mask" },
    { "b.hlsl", "gain" },
    { "c.slang", "tone" },
    { "d" .. wgsl, "tone" },
    { "é f.frag", "amount" },
  }) do
    local name, word = unpack(case)
    local buffer = open(name)
    expect_none()
    local line, column = go_to(word)
    press("ix<Esc>")
    local found = expect_error(buffer, line, "x" .. word)
    assert(found.col == column and found.end_col == column + #word + 1, vim.inspect(found))
    press("x")
    expect_none()
  end
  local material = open("f.material.ron")
  local line = go_to("amount")
  press("ix<Esc>")
  expect_error(material, line, "did you mean `amount`?")
end

function scenarios.dependents()
  for _, case in ipairs({ { "a.frag", "lib/tone.glsl" }, { "d" .. wgsl, "lib/tone" .. wgsl } }) do
    -- A library is checked before any shader that uses it is open.
    local library = open(case[2])
    local line = go_to("0.5")
    press("ioops + <Esc>")
    expect_error(library, line, "oops")
    press("u")
    expect_none()

    local shader = open(case[1])
    line = go_to("tone()")
    open(case[2])
    go_to("tone()")
    press("ix<Esc>")
    expect_error(shader, line, "tone")
    vim.cmd("bdelete!")
    expect_none()
  end
end

function scenarios.variants()
  local shader = open("g.frag")
  local line = go_to("2.0")
  press("ioops + <Esc>")
  expect_error(shader, line, "LEVEL=2")
  press("u")
  expect_none()

  line = go_to("LEVEL")
  press("idouble(gl_FragCoord.x) * 0.1lf + <Esc>")
  open("kiln.ron")
  press('0atargets: ["webgl2"], <Esc>')
  expect_error(shader, line, "lacks")
end

function scenarios.passes()
  local shader = open("é f.frag")
  press("Govoid vertex(inout SurfaceVertex v) { v.custom.x = dFdx(v.uv.x); }<Esc>")
  expect_error(shader, 3, "takes a derivative")
  press("dd")
  expect_none()
end

function scenarios.definitions()
  for _, case in ipairs({
    { "a.frag", "lib/tone", "assets/lib/tone.glsl", "float tone()" },
    { "b.hlsl", "mesh3d_io", "bevy/mesh3d_io.hlsl", "" },
    { "c.slang", "lib.tone", "assets/lib/tone.slang", "float tone()" },
    { "d" .. wgsl, "::tone", "assets/lib/tone" .. wgsl, "fn tone()" },
    { "d" .. wgsl, "maths::PI", "src/maths" .. wgsl, "const PI:" },
  }) do
    local name, text, file, declaration = unpack(case)
    local shader = open(name)
    go_to(text)
    vim.lsp.buf.definition()
    wait("a jump to " .. file, function() return vim.api.nvim_get_current_buf() ~= shader end)
    local found, line = vim.api.nvim_buf_get_name(0), vim.api.nvim_get_current_line()
    assert(vim.endswith(found, file) and line ~= "" and line:find(declaration, 1, true), found .. ": " .. line)
  end
end

function scenarios.hover()
  for _, case in ipairs({
    { "a.frag", "mask", "binding 4", "`mask_sampler`", "binding 5" },
    { "b.hlsl", "Paint", "group 3, binding 0", "| 12 | 4 | `gain` |", "| 16 | 16 | `rim` |" },
    { "b.hlsl", "gain", "4 bytes at offset 12", "group 3, binding 0" },
    { "d" .. wgsl, "paint", "group 3, binding 7", "| 12 | 4 | `gain` |" },
    { "é f.frag", "amount", "4 bytes at offset 0", "group 3, binding 0" },
  }) do
    open(case[1])
    go_to(case[2])
    local text = ask("textDocument/hover").contents.value
    for _, words in ipairs({ unpack(case, 3) }) do
      assert(text:find(words, 1, true), ("no %s in: %s"):format(words, text))
    end
  end
end

scenarios[scenario]()
