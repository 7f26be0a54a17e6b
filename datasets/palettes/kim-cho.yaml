# Kim & Cho name their colours but give no values. `shades` are what Photoshop's swatches,
# Paint and CSS call by those names; any colour close to one of them is taken too.
crack:
  colour: [255, 0, 0]
  shades: [[237, 28, 36], [204, 0, 0]]
efflorescence:
  colour: [0, 255, 0]
  shades: [[0, 166, 81], [57, 181, 74], [34, 177, 76], [0, 200, 0], [0, 128, 0]]
spalling:
  colour: [128, 0, 128]
  shades: [[146, 39, 143], [102, 45, 145], [163, 73, 164], [160, 32, 240], [128, 0, 255]]
rebar:
  colour: [0, 255, 255]
  shades: [[0, 174, 239], [0, 210, 230]]
