// The main document: the cover, the sections, the signatures, and the finished pages of the appendices.
#import "blocks.typ": *

#let data = json(bytes(sys.inputs.data))
#let has-structure = data.structure != ""
#let full-title = if has-structure { data.structure + " · " + data.title } else { data.title }
#set document(title: full-title, author: if data.author == "" { () } else { data.author })
#show: styled.with(data.paper)

// One line, however long its words.
#let margin-line(words, end) = text(size: 7.5pt, fill: soft, grid(
  columns: (1fr, auto),
  gutter: 8mm,
  {
    let letters = words.replace("\n", " ").clusters()
    if letters.len() > 90 { letters.slice(0, 88).join() + "…" } else { letters.join() }
  },
  end,
))
#let header(end) = block(stroke: (bottom: hairline), inset: (bottom: 2mm), margin-line(full-title, end))
#let footer = context margin-line(data.footer, [Page #here().page() of #counter(page).final().first()])

#page(background: place(top, rect(width: 100%, height: 7mm, fill: accent)), {
  block(height: 22mm, if data.has_logo { image("logo.png", width: 60mm, height: 22mm, fit: "contain") })
  v(1.2fr)
  set par(leading: 0.45em)
  if has-structure { block(below: 6mm, text(size: 14pt, fill: soft, data.title)) }
  let name = if has-structure { data.structure } else { data.title }
  text(size: if name.clusters().len() > 60 { 20pt } else { 28pt }, weight: 600, fill: accent, name)
  v(5mm)
  line(length: 28mm, stroke: 2pt + accent)
  v(5mm)
  text(size: 10.5pt, grid(
    columns: (32mm, 1fr),
    row-gutter: 3.8mm,
    ..data.cover.map(((title, words)) => (text(fill: soft, title), words)).flatten(),
  ))
  if data.caution != "" { v(6mm) + notice(none, data.caution) }
  v(1.5fr)
  heading(level: 2, outlined: false, bookmarked: false)[Contents]
  set outline.entry(fill: box(width: 100%, inset: (x: 1mm), line(length: 100%, stroke: hairline)))
  show outline.entry: set block(above: 2.6mm)
  outline(title: none, depth: 1, indent: 0pt)
})

#set page(header: header(none), footer: footer)
#set heading(numbering: (..numbers) => box(width: 1.1em, numbering("1", ..numbers)))

#let show-section(section) = heading(section.title) + section.blocks.map(show-block).join()
#data.sections.slice(0, -1).map(show-section).join()

#block(breakable: false, above: 9mm, {
  heading[Signatures]
  par(data.review + " Sizes and grades that come from photos are for the engineer who signs to confirm.")
  let blank(title, height, words) = block(spacing: 0mm, {
    block(width: 100%, spacing: 0mm, stroke: (bottom: 0.5pt + soft), inset: (top: height, bottom: 1.6mm), words + sym.zws)
    block(above: 1.5mm, text(size: 7.5pt, fill: soft, title))
  })
  v(2mm)
  grid(columns: (1fr, 1fr), gutter: 14mm, ..data.signers.map(((role, name)) => {
    text(weight: 600, role)
    blank("Name", 5mm, name)
    blank("Signature", 11mm, "")
    blank("Date", 5mm, "")
  }))
  v(3mm)
  text(size: 7.5pt, fill: soft, data.made_with)
})

// The terms are no part of what is signed for.
#show-section(data.sections.last())

#counter(heading).update(0)
#set heading(numbering: (..numbers) => box(width: 1.1em, numbering("A", ..numbers)))
#for appendix in data.appendices {
  let pages = appendix.parts.map(((file, count)) => range(count).map(index => (file, index + 1))).join()
  for (index, (file, number)) in pages.enumerate() {
    page(
      header: header([Appendix #appendix.letter: #appendix.title]),
      background: image(file, page: number, width: 100%, height: 100%),
      // The part has printed its own heading. This one is for the contents and the bookmarks.
      if index == 0 { hide(heading(appendix.title)) },
    )
  }
}
