// The look of the PDF. pieces.lua calls the functions below.
#let (primary, ink) = json("_pieces.json").colours.map(rgb)
#let tones = (ok: rgb("#006b4f"), handled: rgb("#005c91"), attention: rgb("#a03f00"), unchecked: rgb("#4d5763"), soft: rgb("#56616e"))
#set text(font: ("Libertinus Serif", "DejaVu Sans"), fill: ink, hyphenate: false)
#set par(justify: false)
#show heading: set text(fill: primary)
#show heading: set block(above: 1.5em, below: 0.8em)
#show raw.where(block: false): set text(size: 1.05em)
#show figure.where(kind: table): set block(breakable: true)
#set table(inset: (x: 5pt, y: 3.5pt), stroke: (_, y) => (bottom: if y == 0 { 0.8pt + tones.soft } else { 0.3pt + rgb("#dde2e8") }))
#show table: set text(size: 0.88em, number-width: "tabular")
#show table.cell.where(y: 0): set text(weight: "bold", fill: tones.soft)

#let headline(body) = {
  set document(title: body)
  block(text(size: 1.9em, weight: "bold", fill: primary, body))
}
#let toned(tone, body) = text(fill: tones.at(tone), body)
#let verdict(tone, body) = block(width: 100%, inset: 8pt, fill: tones.at(tone).lighten(90%), stroke: (left: 2.5pt + tones.at(tone)), body)
#let equation(_, body) = block(width: 100%, inset: 8pt, fill: rgb("#f4f6f9"), body)
#let soft(_, body) = block(text(size: 0.9em, fill: tones.soft, body))
#let panel(_, body) = block(breakable: false, text(size: 0.9em, fill: tones.soft, body))
#let panels(..cells) = grid(columns: (1fr, 1fr), gutter: 12pt, ..cells)
