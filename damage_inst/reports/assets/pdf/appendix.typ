// A part of an appendix. report.typ takes in its pages, and gives them their headers and numbers.
#import "plates.typ": *

#let data = json(bytes(sys.inputs.data))
#show: styled.with(data.paper)

#if data.title != none { heading([Appendix #data.letter] + h(0.8em) + data.title) }
#for item in data.blocks {
  if item.kind == "photos" {
    photos(item.plates)
  } else if item.kind == "maps" {
    item.plates.map(captioned).join()
  } else if item.kind == "close-ups" {
    item.plates.map(close-up).join()
  } else {
    show-block(item)
  }
}
