# OMOP CDM 5.4 tables of 28 simulated patients (OHDSI; Synthea), against baselines made from them.
standard: omop
real: ${FIDSPARK_PUBLIC_DATA}/omop_synthea27nj
baselines: [bootstrap, random]
time: {origin: calendar, step: 1y}
variables:
  3004249:                                   # a concept id, shown under the vocabulary's name
  heart rate: {codes: [8867-4]}              # a LOINC code
  sinusitis: {kind: flag, codes: [40481087]}
covariates:
  gender:
  age: {from: birth, at: 2020-01-01, bins: [40]}
min_patients: 5
