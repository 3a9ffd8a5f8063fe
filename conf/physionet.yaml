# Two samples of ICU stays from one population: what "no difference" looks like.
# PhysioNet/CinC Challenge 2012 (Silva, Moody, Scott, Celi and Mark; ODC-By). Long, with elapsed HH:MM times.
real: ${FIDSPARK_PUBLIC_DATA}/physionet2012/set-a_long.csv.gz
synthetic:
  set-b: ${FIDSPARK_PUBLIC_DATA}/physionet2012/set-b_long.csv.gz
patient: RecordID
time: {column: Time, step: 1h}
long: {variable: Parameter, value: Value}
missing: [-1]
variables:
  HR: {range: [20, 250], unit: bpm}
  NISysABP: {range: [40, 260], unit: mmHg}
  K: {range: [1, 10], unit: mEq/L}
covariates:
  Gender:
  ICUType:
  Age: {bins: [45, 65, 80]}
