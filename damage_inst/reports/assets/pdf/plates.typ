// The pictures of reports/pdf/plates.py. Their lengths are in millimetres.
#import "blocks.typ": *

#let scale-bar(bar) = box(fill: white.transparentize(12%), inset: (x: 1.3mm, y: 1mm), stack(
  dir: ltr,
  spacing: 1.2mm,
  box(width: bar.length * 1mm, height: 1.6mm, stroke: (left: 0.6pt + ink, right: 0.6pt + ink, bottom: 1pt + ink)),
  text(size: 6.5pt, bar.text),
))

#let picture(figure) = {
  let size = (width: figure.width * 1mm, height: figure.height * 1mm)
  box(..size, fill: wash, clip: true, {
    set text(size: 6.5pt)
    if figure.picture == none {
      place(center + horizon, text(size: 9pt, fill: amber, weight: 600)[The picture is missing])
    } else {
      place(image(figure.picture, ..size, fit: "stretch"))
    }
    if figure.bar != none { place(bottom + left, dx: 1.2mm, dy: -1.2mm, scale-bar(figure.bar)) }
    place(image(bytes(figure.drawing), format: "svg", ..size, fit: "stretch"))
    for (number, x, y) in figure.tags {
      place(center + horizon, dx: x * 1mm - size.width / 2, dy: y * 1mm - size.height / 2, text(weight: 600, number))
    }
  })
}

#let caption(plate, gap) = {
  text(weight: 600, fill: accent, plate.title) + gap + plate.name
  if plate.remarks != "" { text(fill: soft, " · " + plate.remarks) }
  if plate.figure.unplaced != () { text(fill: soft, " · no room for " + plate.figure.unplaced.join(", ")) }
}

#let small(body) = {
  set text(size: 7.8pt)
  set par(leading: 0.5em)
  body
}

#let captioned(plate) = block(breakable: false, below: 5mm, small({
  block(below: 2mm, picture(plate.figure))
  caption(plate, h(0.7em))
  if "legend" in plate { block(above: 2.5mm, legend(plate.legend)) }
}))

// A large photo has its caption and its defects at its side.
#let with-key(plate) = small(grid(
  columns: (auto, 1fr),
  gutter: 4mm,
  picture(plate.figure),
  block(width: 100%, stroke: (top: 0.7pt + accent), inset: (top: 2mm), {
    caption(plate, linebreak())
    for (labels, numbers) in plate.key {
      block(above: 3.2mm, below: 1.6mm, labels.filter(label => label != "").map(cell).join(h(0.6em)))
      text(fill: soft, numbers)
    }
  }),
))

// Half-width photos stand in pairs.
#let photos(plates) = {
  let rows = ()
  for plate in plates {
    if rows != () and rows.last().len() == 1 and not (plate.is_wide or rows.last().first().is_wide) {
      rows.last().push(plate)
    } else {
      rows.push((plate,))
    }
  }
  for row in rows {
    block(breakable: false, below: 5mm, if row.first().is_wide { with-key(row.first()) } else {
      grid(columns: (1fr, 1fr), gutter: 4mm, ..row.map(captioned))
    })
  }
}

#let profile(chart) = {
  let (width, height, steps) = (98mm, 12mm, chart.ticks.len() - 1)
  set text(size: 6.3pt, fill: soft)
  pad(left: 8mm, top: 1mm, box(width: width, height: height + 3.5mm, {
    for (index, tick) in chart.ticks.enumerate() {
      let y = height * (1 - index / steps)
      place(dy: y, line(length: width, stroke: hairline))
      place(right, dx: -width - 1.2mm, dy: y - 0.8mm, tick)
    }
    let drawing = (
      "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 -2 1000 124'><path fill='none' stroke='#17406b' "
        + "stroke-width='2.6' stroke-linejoin='round' stroke-linecap='round' transform='scale(1 1.2)' d='" + chart.path + "'/></svg>"
    )
    place(dy: -height / 60, image(bytes(drawing), format: "svg", width: width, height: height * 124 / 120, fit: "stretch"))
    place(bottom + left)[0]
    place(bottom + center, chart.caption)
    place(bottom + right, chart.length)
  }))
}

#let close-up(plate) = block(below: 4.5mm, {
  block(breakable: false, {
    block(width: 100%, stroke: (top: 0.7pt + accent), inset: (top: 2.2mm), below: 2.4mm, {
      text(size: 11pt, weight: 600, fill: accent, plate.defect) + h(1em)
      text(size: 8.3pt, plate.labels.filter(label => label != "").map(cell).join(h(1em)))
      h(1fr) + text(size: 8.3pt, fill: soft, plate.title)
    })
    set text(size: 7.8pt)
    set par(leading: 0.5em)
    grid(
      columns: (106mm, 1fr),
      gutter: 4mm,
      stack(
        spacing: 2mm,
        stack(dir: ltr, spacing: 2mm, ..plate.figures.map(picture)),
        ..if plate.profile != none { (profile(plate.profile),) },
      ),
      grid(
        columns: (19.5mm, 1fr),
        row-gutter: 2.3mm,
        ..plate.facts.map(((title, words)) => (text(fill: soft, title), words)).flatten(),
      ),
    )
  })
  if plate.note != "" { block(above: 2.5mm, text(size: 8.3pt, text(weight: 600)[Note: ] + plate.note)) }
})
