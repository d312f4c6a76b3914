#let accent = rgb("#0b4f7c")
#let horizontalrule = line(length: 100%, stroke: 0.4pt)

#let numbered(number, body) = block(width: 100%, grid(
  columns: (1fr, auto), column-gutter: 0.6em, align: horizon, body, number,
))

// Figures and tables float, in order, but for a long table, which runs on from page to page.
#let captioned(kind, long: false, caption, body) = {
  let words = block(sticky: kind == "tbl", width: 100%, align(left, text(size: 9pt, caption)))
  let whole = block(breakable: long, width: 100%, above: 1.6em, below: 1.6em, {
    if kind == "tbl" { words; body } else { align(center, body); words }
  })
  if long {
    place.flush()
    // It starts on the next page unless several rows fit on this one.
    block(breakable: false, height: 14em, below: 0em)
    v(-14em)
    whole
  } else {
    place(auto, float: true, clearance: 1.8em, whole)
  }
}

#set document(title: [$title$], date: none)
#set page(paper: "a4", margin: (x: 22.4mm, y: 24mm), numbering: "1")
#set text(font: "New Computer Modern", size: 10pt, lang: "en", region: "gb")
#set par(justify: true, leading: 0.6em, spacing: 1em)
#show link: set text(fill: accent)
#show raw: set text(size: 0.95em)
#show heading: set block(above: 1.6em, below: 0.9em)
#show heading: set par(justify: false)
#show heading.where(level: 1): set text(size: 13pt)
#show heading.where(level: 2): set text(size: 11pt)
#show heading.where(level: 1): it => { place.flush(); it }
#show quote.where(block: true): set block(above: 1.2em, below: 1.2em)
#show quote.where(block: true): it => block(
  breakable: false, width: 100%, inset: (left: 1em, y: 0.4em), stroke: (left: 1.5pt + luma(190)), it.body,
)

#show figure.where(kind: table): set block(breakable: true)
#set table(stroke: none, inset: (x: 4.5pt, y: 3pt))
#set table.hline(stroke: 0.4pt)
#show table: set text(size: 8.5pt)
#show table: set par(justify: false, leading: 0.45em)
#show table: it => block(stroke: (y: 0.8pt), it)
#show <refs>: set par(hanging-indent: 1.5em, justify: false)
#show <refs>: set text(size: 9pt)

#align(center, par(justify: false, text(size: 14pt, weight: "bold", hyphenate: false)[$title$]))
#align(center, pad(x: 5em, par(justify: false, text(size: 11pt)[$subtitle$])))
#v(1em)
$if(abstract)$
#pad(x: 2.5em)[
#set text(size: 9.5pt)
*Abstract.* $abstract$
]
#outline(depth: 1)
$endif$

$body$
