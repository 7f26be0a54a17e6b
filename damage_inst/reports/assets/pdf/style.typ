// Type, colours and the page, for the main document and its appendices alike.

// For other scripts, Typst takes the closest font that has them. Its choice for ≤ would be too small.
#let fonts = ((name: "DejaVu Sans Mono", covers: regex("≤")), "Noto Sans")
#let ink = rgb("#1d2733")
#let soft = rgb("#566473")
#let accent = rgb("#17406b")
#let hairline = 0.4pt + rgb("#cfd7df")
#let wash = rgb("#f0f3f6")
#let amber = rgb("#8a5a00")
#let tones = (
  low: (rgb("#dcf2e0"), rgb("#17602a")),
  middle: (rgb("#fdefc8"), rgb("#714c00")),
  high: (rgb("#fbdcd9"), rgb("#9c1f14")),
  plain: (rgb("#e6e9ed"), ink),
)
#let text-width = 174mm

#let styled(paper, body) = {
  let side = ((a4: 210mm, us-letter: 8.5in).at(paper) - text-width) / 2
  set page(paper: paper, margin: (x: side, top: 21mm, bottom: 19mm))
  set text(font: fonts, size: 9.2pt, fill: ink, lang: "en", number-width: "tabular")
  set par(leading: 0.62em, spacing: 1.3em)
  show heading.where(level: 1): set text(size: 15pt, weight: 600, fill: accent)
  show heading.where(level: 1): set block(above: 9mm, below: 4.5mm)
  show heading.where(level: 2): set text(size: 10.5pt, weight: 600, fill: accent)
  show heading.where(level: 2): set block(above: 6.5mm, below: 3mm)
  // A long name with no space, slash or hyphen would run out of its cell.
  show regex("[!-,.0-~]{22,}"): it => it.text.clusters().chunks(5).map(array.join).join(h(0pt))
  // For Python to ask how many pages there are.
  set page(foreground: context if here().page() == 1 [#metadata(counter(page).final().first()) <pages>])
  body
}
