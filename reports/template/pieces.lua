-- Puts the results into the document. The pieces are escaped HTML: a page takes them as they are, and
-- pandoc reads them into native tables and pictures for the other formats.
-- This must run after Quarto's own filters, which would expand a shortcode in a level's name.

local function read(path)
  local file <close> = assert(io.open(path, "rb"))
  return file:read("a")
end

local given, shown
local is_page, is_typst = FORMAT:match("html") ~= nil, FORMAT == "typst"
local TONES = pandoc.List({ "ok", "handled", "attention", "unchecked" })

local function raw(text)
  return pandoc.RawBlock(is_page and "html" or "typst", text)
end

local function between(before, blocks, after)
  return pandoc.Blocks({ raw(before) }) .. blocks .. pandoc.Blocks({ raw(after) })
end

local function filled(div)
  local name, section, fold = div.attributes.piece, div.attributes.when, div.attributes.fold
  if not (name or section or fold) then return nil end
  if section and not shown:includes(section) then return {} end
  local blocks = div.content
  if name then
    local piece = given.pieces[name]
    if not piece then error("report.qmd asks for a piece that does not exist: " .. name, 0) end
    if piece == "" then return {} end
    blocks = (is_page and pandoc.Blocks({ raw(piece) }) or pandoc.read(piece, "html").blocks) .. blocks
  end
  if fold and is_page then
    local summary = fold:gsub("&", "&amp;"):gsub("<", "&lt;")
    blocks = between("<details><summary>" .. summary .. "</summary>", blocks, "</details>")
  elseif fold then
    blocks:insert(1, pandoc.Header(3, pandoc.Inlines(fold)))
  end
  return #div.classes > 0 and pandoc.Div(blocks, { class = table.concat(div.classes, " ") }) or blocks
end

local function tone_of(element)
  return element.classes:find_if(function(class) return TONES:includes(class) end)
end

local function in_word_style(blocks, style)
  local paragraphs = blocks:walk({ Plain = function(plain) return pandoc.Para(plain.content) end })
  return pandoc.Div(paragraphs, { ["custom-style"] = style })
end

-- Two to a row. In Word a table cannot hold a table without losing its widths, so those stand below.
local function side_by_side(panels)
  if is_typst then
    local blocks = pandoc.Blocks({})
    for _, panel in ipairs(panels) do blocks:extend(between("[", pandoc.Blocks({ panel }), "],")) end
    return between("#panels(", blocks, ")")
  end
  local rows, below = pandoc.List(), pandoc.Blocks({})
  for _, panel in ipairs(panels) do
    local has_table = false
    panel:walk({ Table = function() has_table = true end })
    if has_table then
      below:insert(panel)
    elseif #rows == 0 or #rows[#rows] == 2 then
      rows:insert({ { panel } })
    else
      rows[#rows][2] = { panel }
    end
  end
  if #rows == 0 then return below end
  rows[#rows][2] = rows[#rows][2] or {}
  local grid = pandoc.utils.from_simple_table(pandoc.SimpleTable({}, { "AlignLeft", "AlignLeft" }, { 0.5, 0.5 }, {}, rows))
  grid.attributes["custom-style"] = "Panels"
  return pandoc.Blocks({ grid }) .. below
end

-- In characters: a printed line, and the padding of a cell.
local LINE, PADDING = is_typst and 98 or 88, 2.5
local NO_BREAK = "\u{A0}"

-- The length of a cell's longest word, and of its longest line. Japanese breaks anywhere, and is twice as wide.
local function lengths(cell)
  local text = pandoc.utils.stringify(cell.contents:walk({ LineBreak = function() return pandoc.Str("\n") end }))
  text = text:gsub("[\227-\239][\128-\191][\128-\191]", "x ")
  local function longest(pattern)
    local most = 0
    for part in text:gmatch(pattern) do most = math.max(most, utf8.len(part)) end
    return most + PADDING
  end
  return longest("[^ \n]+"), longest("[^\n]+")
end

-- What each column needs at least, what it could use, and their sums.
local function needs(tbl)
  local least, most = pandoc.List(), pandoc.List()
  for place, cell in ipairs(tbl.head.rows[1].cells) do
    least[place] = lengths(cell)
    most[place] = least[place]
  end
  for _, row in ipairs(tbl.bodies[1].body) do
    for place, cell in ipairs(row.cells) do
      local word, line = lengths(cell)
      least[place], most[place] = math.max(least[place], word), math.max(most[place], line)
    end
  end
  local function sum(list)
    local total = 0
    for _, each in ipairs(list) do total = total + each end
    return total
  end
  return least, most, sum(least), sum(most)
end

-- A table of more rows may run on to the next page.
local SHORT = 14

-- Word keeps rows on one page only if their paragraphs ask for it.
local function held_together(tbl)
  local rows = tbl.bodies[1].body
  local function set(row, style)
    for _, cell in ipairs(row.cells) do
      if #cell.contents > 0 then cell.contents = { in_word_style(cell.contents, style) } end
    end
  end
  set(tbl.head.rows[1], "Compact lead")
  if #rows > SHORT then return tbl end
  for place, row in ipairs(rows) do set(row, place < #rows and "Compact lead" or "Compact") end
  return tbl
end

-- Left alone, Word would make all columns equally wide and break numbers in two, and Typst would overprint them.
local function fitted(tbl)
  local least, most, narrowest, widest = needs(tbl)
  if narrowest > LINE then
    tbl = tbl:walk({ Str = function(word) return pandoc.Inlines((word.text:gsub(NO_BREAK, " "))) end })
    least, most, narrowest, widest = needs(tbl)
  end
  local function share(place)
    if widest <= LINE then return not is_typst and most[place] / math.max(widest, 60) or nil end
    if narrowest >= LINE then return least[place] / narrowest end
    return (least[place] + (most[place] - least[place]) * (LINE - narrowest) / (widest - narrowest)) / LINE
  end
  tbl.colspecs = tbl.colspecs:map(function(_, place)
    return { tbl.head.rows[1].cells[place].classes:includes("text") and "AlignLeft" or "AlignRight", share(place) }
  end)
  if not is_typst then return held_together(tbl) end
  local opening = string.format("#tabular(%.2f, %s)[", math.min(LINE / narrowest, 1), #tbl.bodies[1].body > SHORT)
  return pandoc.Div(between(opening, pandoc.Blocks({ tbl }), "]"))
end

local function has_class(block, ...)
  local wanted = pandoc.List({ ... })
  return block.t == "Div" and block.classes:find_if(function(class) return wanted:includes(class) end)
end

-- Text that leads to a table or a figure stays on its page, and so does the heading above it.
local function with_leads(blocks)
  for place = 1, #blocks - 1 do
    local block, following = blocks[place], blocks[place + 1]
    if following.t == "Table" or has_class(following, "figure", "panels") then
      if block.t == "Para" then blocks[place] = pandoc.Div(block, { class = "lead" }) end
      if has_class(block, "soft") then block.classes = { "caption" } end
    end
  end
  return blocks
end

local WORD_STYLES = { equation = "Equation", soft = "Aside", panel = "Aside", lead = "Lead", caption = "Aside lead" }

-- What the style sheet does for a page.
local for_print = {
  Header = function(header)
    header.level = math.max(header.level - 1, 1)
    return header
  end,
  Image = function(image)
    local name = image.attributes.figure
    if not name then return nil end
    local path = name .. (is_typst and ".svg" or ".png")
    local size = pandoc.image.size(read(path))
    local inches = math.min(image.classes:includes("wide") and 4.6 or 3.1, 7.5 * size.width / size.height)
    return pandoc.Image(image.caption, path, "", { width = string.format("%.2fin", inches) })
  end,
  Code = function(code)
    return code.classes:includes("variable") and pandoc.Emph(pandoc.Inlines(code.text)) or nil
  end,
  Span = function(span)
    local tone = tone_of(span) or (span.classes:includes("soft") and "soft")
    if not tone then return nil end
    if not is_typst then return pandoc.Span(span.content, { ["custom-style"] = "Text " .. tone }) end
    return { pandoc.RawInline("typst", '#toned("' .. tone .. '")['), pandoc.Span(span.content), pandoc.RawInline("typst", "];") }
  end,
  Table = fitted,
  Div = function(div)
    if div.classes:includes("panels") then return side_by_side(div.content) end
    -- As a paragraph of its own, or the text after it would run on beside it.
    if is_typst and div.classes:includes("figure") then return pandoc.Para(pandoc.utils.blocks_to_inlines(div.content)) end
    local kind = has_class(div, "verdict", "equation", "soft", "panel", "lead", "caption")
    if not kind then return div.content end
    if is_typst then
      local call = between("#" .. kind .. '("' .. (tone_of(div) or "") .. '")[', div.content, "]")
      -- A panel must stay one block, and a lead sticks only where no other block holds it.
      return kind == "panel" and pandoc.Div(call) or call
    end
    return in_word_style(div.content, kind == "verdict" and "Verdict " .. tone_of(div) or WORD_STYLES[kind])
  end,
}

function Pandoc(document)
  -- Quarto is started before the results exist. leastwise writes a line to this pipe when they do.
  assert(os.execute([[kill -0 "$LEASTWISE_PROCESS"]]) and assert(io.open("_ready")):read("l"), "leastwise has ended")
  given = pandoc.json.decode(read("_pieces.json"), false)
  shown = pandoc.List(given.shown)
  document = document:walk({ Div = filled })
  if is_page then
    document.meta.pagetitle = pandoc.Inlines(given.title)
    return document
  end
  document = document:walk({ Blocks = with_leads }):walk(for_print)
  if is_typst then
    local title = between("#headline[", pandoc.Blocks({ pandoc.Plain(pandoc.Inlines(given.title)) }), "]")
    document.blocks = title .. document.blocks
  else
    document.meta.title = pandoc.Inlines(given.title)
  end
  return document
end
