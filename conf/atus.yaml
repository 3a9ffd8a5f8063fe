# Bhanot et al. 2021, first case: minutes of sleep by weekday and age, with the paper's baselines.
# American Time Use Survey 2003-2016 (US Bureau of Labor Statistics). One row a person.
real: ${FIDSPARK_PUBLIC_DATA}/atus/atus_sleep_2003_2016.csv.gz
baselines: [bootstrap, permute-10, permute-90]
patient: tucaseid
time: {column: tudiaryday, step: 1}    # 1 is Sunday
variables:
  sleep: {column: t010101, unit: min}
covariates:
  age: {bins: [25, 35, 45, 55, 65, 75]}
  sex:
metrics: [series]
