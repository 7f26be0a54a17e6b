// The blocks of reports/text/blocks.py. Strings are only ever shown, never evaluated.
#import "style.typ": *

#let swatch(colour) = box(width: 0.75em, height: 0.75em, fill: rgb(colour), stroke: 0.3pt + soft)

#let cell(value) = if type(value) == str {
  value
} else if "colour" in value {
  swatch(value.colour) + sym.space.nobreak + h(0.1em) + value.text
} else if "tone" in value {
  let (paper, letters) = tones.at(value.tone)
  box(fill: paper, radius: 1.5pt, inset: (x: 3pt), outset: (y: 2.2pt), text(fill: letters, weight: 500, value.text))
} else if "flag" in value {
  text(fill: amber, weight: 600, value.text)
} else {
  text(weight: 600, value.text)
}

#let data-table(block) = {
  let count = block.columns.len()
  let across(..arguments) = table.cell(colspan: count, align: left, ..arguments)
  let cells(row) = if row.kind == "group" {
    // It is repeated on each page that its rows run on to.
    (table.header(level: 2, across(fill: wash, text(weight: 600, row.text))),)
  } else if row.kind == "note" {
    (across(breakable: true, inset: (left: 12mm), text(fill: soft, row.text)),)
  } else if row.kind == "total" {
    row.cells.map(value => table.cell(fill: wash, text(weight: 600, cell(value))))
  } else {
    row.cells.map(cell)
  }
  set text(size: if count > 7 { 7.6pt } else { 8.3pt })
  set par(leading: 0.5em)
  set table.cell(breakable: count < 3)
  table(
    columns: block.columns.map(column => column.share * 1fr),
    align: (x, y) => (if block.columns.at(x).is_number { right } else { left }) + (if y == 0 { bottom } else { top }),
    // Where words follow a number, they keep their distance from it.
    inset: (x, _) => (
      left: if x > 0 and block.columns.at(x - 1).is_number and not block.columns.at(x).is_number { 7pt } else { 3pt },
      right: 3pt,
      y: 4.2pt,
    ),
    stroke: (_, y) => (bottom: hairline),
    table.header(..block.columns.map(column => {
      table.cell(fill: accent, stroke: 0.3pt + accent, text(fill: white, weight: 600, column.title))
    })),
    ..block.rows.map(cells).flatten(),
  )
}

#let notice(title, words) = block(
  width: 100%,
  fill: rgb("#fff8e5"),
  stroke: (left: 2.5pt + rgb("#d99a00")),
  inset: (x: 4mm, y: 3mm),
  breakable: false,
  if title != none { text(weight: 600, title) + linebreak() } + words,
)

#let cards(items) = block(above: 5mm, below: 5mm, breakable: false, grid(
  columns: (1fr,) * if items.len() > 6 { calc.min(calc.ceil(items.len() / 2), 5) } else { calc.max(items.len(), 4) },
  gutter: 2.5mm,
  inset: 2.8mm,
  ..items.map(((title, figure, under)) => grid.cell(fill: wash, stack(
    spacing: 2.4mm,
    text(size: 8.3pt, cell(title)),
    text(size: 17pt, weight: 600, fill: accent, figure),
    ..if under != "" { (text(size: 7.8pt, fill: soft, under),) },
  ))),
))

#let legend(items) = text(size: 8pt, items.map(item => box(cell(item))).join(h(1.4em)))

#let show-block(item) = if item.kind == "heading" {
  heading(level: 2, numbering: none, outlined: false, item.text)
} else if item.kind == "paragraph" {
  par(item.text)
} else if item.kind == "footnote" {
  par(text(size: 8pt, fill: soft, item.text))
} else if item.kind == "notice" {
  notice(item.title, item.text)
} else if item.kind == "cards" {
  cards(item.items)
} else if item.kind == "legend" {
  par(legend(item.items))
} else if item.kind == "definitions" {
  set text(size: 8.6pt)
  set par(leading: 0.5em)
  set grid.cell(breakable: false)
  grid(
    columns: (32mm, 1fr),
    column-gutter: 4mm,
    row-gutter: 3.4mm,
    ..item.items.map(((term, meaning)) => (text(weight: 600, term), meaning)).flatten(),
  )
} else {
  // A short table stays in one piece.
  block(breakable: item.rows.len() > 12 or item.columns.len() < 3, data-table(item))
}
