# Hadinata et al.: their masks hold the values, and their figures show the colours.
crack: {colour: [255, 0, 0], value: 1, shades: [[237, 28, 36]]}
spalling: {colour: [0, 0, 255], value: 2, shades: [[46, 49, 146], [0, 84, 166]]}
void: {colour: [0, 255, 0], value: 3, shades: [[0, 166, 81], [57, 181, 74]]}
