# The protocol of Budu et al. 2024 on ICU stays, where there are enough patients for it to tell datasets apart.
# A stay lasts two days, so ten four-hour steps stand for the paper's ten visits. The ranges are the paper's.
# PhysioNet/CinC Challenge 2012 (Silva, Moody, Scott, Celi and Mark; ODC-By).
real: ${FIDSPARK_PUBLIC_DATA}/physionet2012/set-a_long.csv.gz
synthetic:
  set-b: ${FIDSPARK_PUBLIC_DATA}/physionet2012/set-b_long.csv.gz
baselines: [shuffle-time, random]
patient: RecordID
time: {column: Time, step: 4h, max_steps: 10}
long: {variable: Parameter, value: Value}
missing: [-1]
variables:
  heartrate: {codes: [HR], range: [40, 140], unit: bpm}
  sbp: {codes: [SysABP, NISysABP], range: [90, 200], unit: mmHg}
  dbp: {codes: [DiasABP, NIDiasABP], range: [60, 200], unit: mmHg}
  o2sat: {codes: [SaO2], range: [75, 120], unit: "%"}
  resprate: {codes: [RespRate], range: [9, 40], unit: /min}
  sodium: {codes: [Na], range: [130, 155], unit: mEq/L}
  potassium: {codes: [K], range: [3, 6], unit: mEq/L}
covariates: [Gender]
entropy: {m: 2, r: 0.3}
dtw:
  cost: absolute
  cohorts:
    high blood pressure: {variable: sbp, above: 140, consecutive: 2}
