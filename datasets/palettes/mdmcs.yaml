# MDMCS (Guo & Bao 2025), as masks painted from its polygons.
crack: [255, 0, 0]
spalling: [128, 128, 128]
rebar: [0, 255, 0]
corrosion: [0, 255, 255]
