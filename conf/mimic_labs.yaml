# Labs of the MIMIC-IV demo (Johnson et al.; PhysioNet, ODbL), against baselines made from them.
real:
  events: ${FIDSPARK_PUBLIC_DATA}/mimic_iv_demo/labevents.csv.gz
  patients: ${FIDSPARK_PUBLIC_DATA}/mimic_iv_demo/patients.csv.gz
baselines: [bootstrap, shuffle-time]
patient: subject_id
time: {column: charttime, step: visit, max_steps: 20}
long: {variable: itemid, value: valuenum, unit: valueuom}
variables:
  sodium: {codes: [50983], range: [100, 180]}
  potassium: {codes: [50971], range: [1, 10]}
covariates:
  gender:
  age: {column: anchor_age, bins: [60]}
