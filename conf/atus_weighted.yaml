# Sleep in the US population by weekday, from the diary's date and with the survey's weights.
# American Time Use Survey 2003-2016 (US Bureau of Labor Statistics).
real: ${FIDSPARK_PUBLIC_DATA}/atus/atus_sleep_2003_2016.csv.gz
baselines: [bootstrap]
patient: tucaseid
time: {column: diary_date, step: weekday}
weight: wt
variables:
  sleep: {column: t010101, unit: min}
covariates:
  age: {bins: [25, 45, 65]}
  sex:
  sex by age: {cross: [sex, age]}
metrics: [series]
