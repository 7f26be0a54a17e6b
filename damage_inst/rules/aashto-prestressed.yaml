# Condition states from AASHTO's Manual for Bridge Element Inspection. CS4 takes a structural
# review, so no photo gives it.
title: AASHTO condition states, prestressed concrete
classes:
  crack:
    defect: 1110
    measure: width_max
    unit: in
    grades:
      - {grade: CS1, under: 0.004}
      - {grade: CS2, up_to: 0.009}
      - {grade: CS3}
    spacing:  # pattern (map) cracking, whatever its width
      unit: ft
      grades:
        - {grade: CS3, under: 1}
        - {grade: CS2, up_to: 3}
        - {grade: CS1}
  spalling:
    defect: 1080
    measure: extent
    unit: in
    grades:
      - {grade: CS2, up_to: 6, unless: a depth over 1 in}
      - {grade: CS3}
  rebar:
    defect: 1090 for a bar, 1100 for a strand
    grades:
      - {grade: CS2, unless: section loss}
  efflorescence:
    defect: 1120
    grades:
      - {grade: CS2, unless: heavy build-up with rust staining}
