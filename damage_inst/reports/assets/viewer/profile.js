"use strict";
// The chart of a crack's width along its length.

// Branches follow each other along the chart, with a break between them. `across` is its width.
function profileChart(branches, unit, across = 600) {
  let length = 0;
  const lines = branches.filter((branch) => branch.length).map((branch) => {
    const start = length;
    length += branch.at(-1)[0];
    return branch.map(([along, width]) => [start + along, width]);
  });
  const widest = Math.max(...lines.flat().map(([, width]) => width), 1e-6);
  const step = 10 ** Math.floor(Math.log10(widest));
  const top = Math.ceil((1.05 * widest) / step) * step;
  const x = (along) => 58 + (along / (length || 1)) * (across - 72);
  const y = (width) => 96 - (width / top) * 86;
  return svg(
    "svg",
    { class: "profile", viewBox: `0 0 ${across} 118`, role: "img", "aria-label": "Width along the defect" },
    [0, top / 2, top].flatMap((width) => [
      svg("line", { x1: x(0), x2: x(length || 1), y1: y(width), y2: y(width) }),
      svg("text", { x: 52, y: y(width) + 3, "text-anchor": "end" }, `${+width.toPrecision(2)} ${unit}`),
    ]),
    lines.map((line) => svg("polyline", { points: line.map(([along, width]) => [x(along), y(width)]).join(" ") })),
    svg("text", { x: across - 14, y: 111, "text-anchor": "end" }, "Width along it; the ring marks the widest point"),
  );
}
