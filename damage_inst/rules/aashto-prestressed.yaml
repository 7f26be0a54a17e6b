# Condition states from AASHTO's Manual for Bridge Element Inspection. CS4 takes a structural
# review, so no photo gives it. The spacing of cracks is not considered.
title: AASHTO condition states, prestressed concrete
classes:
  crack:  # defect 1110
    measure: width_max
    unit: in
    grades:
      - {grade: CS1, under: 0.004}
      - {grade: CS2, up_to: 0.009}
      - {grade: CS3}
  spalling:  # defect 1080
    measure: extent
    unit: in
    grades:
      - {grade: CS2, up_to: 6, unless: a depth over 1 in}
      - {grade: CS3}
  rebar:  # defect 1090
    grades:
      - {grade: CS2, unless: measurable section loss}
  efflorescence:  # defect 1120
    grades:
      - {grade: CS2, unless: heavy build-up or rust staining}
