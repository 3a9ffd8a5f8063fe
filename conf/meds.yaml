# The MIMIC-IV demo in MEDS form (van de Water et al.; PhysioNet, ODbL), against baselines made from it.
standard: meds
real: ${FIDSPARK_PUBLIC_DATA}/mimic_iv_demo_meds
baselines: [bootstrap, shuffle-time]
time: {step: visit, max_steps: 20}
variables:
  sodium: {codes: ["LAB//50983//*"], range: [100, 180]}
  potassium: {codes: ["LAB//50971//*"], range: [1, 10]}
covariates:
  gender: {code: "GENDER//*"}
  age: {from: birth, bins: [60]}
